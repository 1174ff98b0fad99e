#include "transport/rank_one.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace pvcore::transport {
namespace {

struct Ranked {
  double key;
  size_t place;
};

double without_offsets(Matrix<const double> cost, size_t i, size_t j) {
  return (cost(i, j) - cost(i, 0)) - (cost(0, j) - cost(0, 0));
}

bool looks_rank_one(Matrix<const double> cost) {
  const size_t last = cost.rows - 1;
  return std::ranges::all_of(std::array{size_t{1}, last / 2, last - 1}, [&](size_t k) {
    const double straight = without_offsets(cost, k, k) * without_offsets(cost, last, last);
    const double across = without_offsets(cost, k, last) * without_offsets(cost, last, k);
    return std::abs(straight - across) < std::abs(straight) / 8;
  });
}

}  // namespace

bool guess_rank_one_prices(Matrix<const double> cost, double sign, std::span<double> prices) {
  const size_t count = cost.rows, last = count - 1;
  if (count < 6 || !looks_rank_one(cost)) return false;
  std::vector<Ranked> ranked(2 * count);
  const std::span rows(ranked.data(), count), columns(ranked.data() + count, count);
  const double direction = sign * without_offsets(cost, last, last) > 0 ? -1 : 1;
  for (size_t k = 0; k < count; ++k) {
    rows[k] = {cost(k, last) - cost(k, 0), k};
    columns[direction > 0 ? k : last - k] = {direction * (cost(last, k) - cost(0, k)), k};
  }
  if (!std::ranges::all_of(ranked, [](Ranked one) { return std::isfinite(one.key); })) return false;
  std::ranges::sort(rows, {}, &Ranked::key);
  std::ranges::sort(columns, {}, &Ranked::key);

  // Each step in price lies midway between those at which either neighbour would change columns.
  double price = 0, least = 0;
  for (size_t k = 1; k < count; ++k) {
    const auto step = [&](Ranked row) {
      return cost(row.place, columns[k - 1].place) - cost(row.place, columns[k].place);
    };
    columns[k].key = price += sign * (step(rows[k - 1]) + step(rows[k])) / 2;
    least = std::min(least, price);
  }
  if (!std::isfinite(price)) return false;
  columns[0].key = 0;
  for (const auto [key, place] : columns) prices[place] = key - least;
  return true;
}

}  // namespace pvcore::transport
