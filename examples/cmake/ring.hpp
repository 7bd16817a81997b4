#pragma once

#include <cstddef>
#include <vector>

/// Keeps the last few values, and gives their mean.
class Ring {
 public:
  explicit Ring(std::size_t size) : values_(size) {}

  void push(double value) { values_[count_++ % values_.size()] = value; }

  [[nodiscard]] double mean() const {
    double sum = 0;
    for (const double value : values_) sum += value;
    return sum / static_cast<double>(count_ < values_.size() ? count_ : values_.size());
  }

 private:
  std::vector<double> values_;
  std::size_t count_ = 0;
};
