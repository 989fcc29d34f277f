// gRPC sends its calls through a proxy if the environment names one, and its errors do not say so.
#pragma once

#include <string>

namespace gpubench::client {

// Whether the address is on this machine, where no proxy is ever used.
bool IsOnThisMachine(const std::string& address);

// The variable that names the proxy through which `address` is called; empty if there is none. Its
// value is not for messages, since it may hold a password.
std::string ProxyVariableFor(const std::string& address);

// A shell command after which `address` is called directly.
std::string CommandToBypassProxy(const std::string& address);

}  // namespace gpubench::client
