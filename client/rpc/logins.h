// The daemons that this user has logged in to, kept in a file that only they can read.
#pragma once

#include <string>
#include <vector>

namespace gpubench::client {

struct Login {
  std::string server;
  std::string token;
  // A key's pin, certificates in PEM, kSystemCa or kNoTls. Empty: kNoTls on loopback, else
  // kSystemCa.
  std::string ca;
};

// The last is the newest. Throws Error if the file is damaged.
std::vector<Login> ReadLogins();
void WriteLogins(const std::vector<Login>& logins);

// The server that `flag`, GPUBENCH_SERVER or the last login names, or else "local". With it, the
// token and the CA of GPUBENCH_TOKEN and GPUBENCH_CA, or else of that server's login.
Login ChooseLogin(const std::string& flag);

// What `flag` or else GPUBENCH_SERVER names; may be empty.
std::string NamedServer(const std::string& flag);

// These two take what a user has typed, and throw an Error with kInvalidArgument that quotes no
// secret. The second also takes a file's name.
std::string ParseToken(const std::string& text);
std::string ParseCa(const std::string& text);

// `login`, with whatever GPUBENCH_TOKEN and GPUBENCH_CA set in place of its own.
Login WithEnvironment(Login login);

}  // namespace gpubench::client
