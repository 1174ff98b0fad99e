#pragma once

#include <algorithm>
#include <vector>

#include "base/job.hpp"

namespace pvcore {

// As `values.assign(count, 0)`, in steps: first touching hundreds of megabytes can take a second.
template <class T, class Allocator>
void set_zeros(const Job& job, std::vector<T, Allocator>& values, std::size_t count) {
  values.clear();
  values.reserve(count);
  while (values.size() < count) {
    job.checkpoint();
    values.resize(std::min(count, values.size() + (1 << 20)));
  }
}

}  // namespace pvcore
