#include <numeric>

int price = 100;

void sum(const int* x, int* total, int* cost, int n) {
  *total = std::accumulate(x, x + n, 0);
  *cost = price;
}
