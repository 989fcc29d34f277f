// The sanitizers' settings. They are linked in, since the sandbox clears the environment.
//
// A fault in a user's kernel is an ordinary result that must end the worker by its signal, and so is
// a buffer too large to allocate.
#define FAULTS "handle_segv=0:handle_sigbus=0:handle_sigfpe=0:allocator_may_return_null=1"

const char* __asan_default_options(void) { return FAULTS ":quarantine_size_mb=16"; }

// The system's libraries are not instrumented, so their own synchronisation is unseen.
const char* __tsan_default_options(void) {
  return FAULTS ":ignore_noninstrumented_modules=1:log_path=" REPORTS;
}

// A test and its scripted daemon take turns by a socket and another process, which is unseen too. So
// is gRPC's handing of a verifier, which never changes, to its own thread.
const char* __tsan_default_suppressions(void) { return "race:ScriptedDaemon\nrace:PinVerifier"; }
