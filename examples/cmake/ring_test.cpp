#include "ring.hpp"

int main() {
  Ring ring(2);
  for (const double value : {100.0, 1.0, 3.0}) ring.push(value);
  return ring.mean() == 2.0 ? 0 : 1;
}
