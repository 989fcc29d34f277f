// Host functions that treat their buffers well and badly.
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

struct CUstream_st;
enum class Flaw { kNone, kOneWrong, kLazy, kOverrun, kUnderrun, kChangesInput };

void copy(const std::int64_t* x, std::int64_t* y, Flaw flaw) {
  for (int i = 0; i < (flaw == Flaw::kLazy ? 6 : flaw == Flaw::kOverrun ? 10 : 8); ++i) y[i] = x[i];
  if (flaw == Flaw::kOneWrong) y[3] += 1;
  if (flaw == Flaw::kUnderrun) y[-2] = 0;
  if (flaw == Flaw::kChangesInput) const_cast<std::int64_t*>(x)[5] = -1;
}

void increments(int* count) { ++*count; }

template <typename T>
void remembers(T* count) {
  static T calls = 0;
  *count = ++calls;
}

std::int64_t table[8];
int scale;
int setups;

void setup() { ++setups; }

void reads_symbols(std::int64_t* y) {
  for (int i = 0; i < 8; ++i) y[i] = table[i] * scale;
  std::printf("[setups %d]", setups);
}

void typed(const float*, void*, int, const double&, CUstream_st*) {}

void throws(int*) { throw std::runtime_error("out of \xff luck"); }

void crashes(int*) {
  std::printf("stdin gave %d", std::getchar());
  std::abort();
}

void hangs_with_a_child(int*) {
  if (::fork() == 0) std::printf("child %d\n", ::getpid());
  while (true) ::pause();
}
