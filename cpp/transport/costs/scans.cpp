#include "transport/costs/scans.hpp"

#include <algorithm>
#include <bit>

#include "base/parallel.hpp"
#include "base/random.hpp"

namespace pvcore::transport {
namespace {

// Rows come in parts of about this much work.
constexpr double kNanosecondsPerPart = 200'000;

size_t rows_per_part(const Source& source) {
  const double cells = static_cast<double>(source.places()) / std::max<size_t>(source.rows, 1);
  const double nanoseconds = source.is_points() ? 1000 : 30 + cells * (source.is_dense() ? 0.2 : 2);
  return 1 + static_cast<size_t>(kNanosecondsPerPart / nanoseconds);
}

// Calls `visit(row, memory, offers)` for each row that is present. The offers end up in `out`, in
// the order of their rows.
template <class Visit>
void for_each_row(Costs& costs, std::span<const double> prices, std::vector<Offer>& out,
                  const Job& job, Visit visit) {
  costs.prepare(prices);
  const size_t rows = costs.source().rows, step = rows_per_part(costs.source());
  const size_t parts = blocks_of(rows, step);
  const auto run = [&](size_t part, RowMemory& memory, std::vector<Offer>& offers) {
    for (size_t row = part * step; row < std::min(rows, (part + 1) * step); ++row) {
      if (prices[row] > -kInfinity) visit(static_cast<Node>(row), memory, offers);
    }
  };
  if (job.threads == 1 || parts < 4) {
    for (size_t part = 0; part < parts; ++part) {
      if (part > 0) job.checkpoint();
      run(part, costs.memory(), out);
    }
    return;
  }
  std::vector<std::vector<Offer>> pieces(parts);
  parallel_workers(job, parts, kNanosecondsPerPart, [&](Tasks& tasks) {
    RowMemory memory;
    std::vector<Offer> offers;
    while (const auto part = tasks.next()) {
      offers.clear();
      run(*part, memory, offers);
      pieces[*part] = offers;
    }
  });
  for (const auto& piece : pieces) out.insert(out.end(), piece.begin(), piece.end());
}

Offer offer_of(const Network& network, Node row, const Row& routes, size_t k, double price) {
  const double cost = routes.cells[k] * routes.scale;
  return {cost, cost - price + routes.prices[k], {row, network.rows + routes.column(k)}};
}

// `corrections` are the columns', or null for zeros.
const double* corrections_of(const Row& routes, const double* corrections, RowMemory& memory) {
  if (corrections && !routes.columns) return corrections;
  memory.corrections.resize(std::max(routes.count, memory.corrections.size()));
  for (size_t k = 0; corrections && k < routes.count; ++k) {
    memory.corrections[k] = corrections[routes.columns[k]];
  }
  return memory.corrections.data();
}

// Marks the routes within the bound, and returns how many there are.
size_t mark(const Costs& costs, const Row& routes, double price, const double* corrections,
            double bound, RowMemory& memory) {
  memory.marks.resize(blocks_of(routes.count, 64));
  costs.kernels().mark_ties(routes, price, corrections_of(routes, corrections, memory), bound,
                            memory.marks.data());
  size_t count = 0;
  for (const auto word : memory.marks) count += word ? std::popcount(word) : 0;
  return count;
}

template <class Visit>
void for_each_mark(std::span<const std::uint64_t> words, Visit visit) {
  for (size_t k = 0; k < words.size(); ++k) {
    for (auto word = words[k]; word != 0; word &= word - 1) visit(k * 64 + std::countr_zero(word));
  }
}

}  // namespace

// A row is cut into stretches, and each strand of a stretch gives its best route.
void best_routes(Costs& costs, const Amounts& amounts, const Query& query, std::vector<Offer>& out,
                 const Job& job) {
  const Network& network = costs.network();
  const Kernels& kernels = costs.kernels();
  const double columns_per_unit = network.columns / static_cast<double>(amounts.total() + 1);
  for_each_row(costs, query.prices, out, job, [&](Node row, RowMemory& memory, auto& offers) {
    const double price = query.prices[row];
    const double share = static_cast<double>(std::min(amounts[row], amounts.total()));
    const double served = std::min(share * columns_per_unit, 32.0 * network.columns / network.rows);
    const size_t stretches = 1 + static_cast<size_t>(served / 2) + costs.hidden_in(row) / 32;
    const Row routes = costs.row(row, query, stretches * kStrands, memory);
    if (routes.columns && routes.count <= 4 * stretches * kStrands) {
      for (size_t k = 0; k < routes.count; ++k) {
        const Offer offer = offer_of(network, row, routes, k, price);
        if (offer.reduced < query.bound) offers.push_back(offer);
      }
      return;
    }
    if (query.bound < kInfinity && kernels.minimum(routes) - price >= query.bound) return;
    const size_t width = round_up(blocks_of(routes.count, stretches), kStrands);
    for (size_t first = 0; first < routes.count; first += width) {
      const PricedRow stretch{routes.cells + first, routes.scale, routes.prices + first,
                              std::min(width, routes.count - first)};
      // Rows start at different places, or with tied costs they would all want the same columns.
      StrandMinima minima;
      kernels.strand_minima(stretch, scattered(row, stretch.count), minima);
      for (size_t k = 0; k < kStrands; ++k) {
        if (!(minima.value[k] - price < query.bound)) continue;
        const size_t place = first + static_cast<Node>(minima.place[k]);
        offers.push_back(offer_of(network, row, routes, place, price));
      }
    }
  });
}

void sampled_routes(Costs& costs, Query query, std::uint32_t turn, std::vector<Offer>& out) {
  const Network& network = costs.network();
  const Node width = static_cast<Node>(query.width);
  for (Node row = 0; row < network.rows; ++row) {
    if (query.prices[row] == -kInfinity) continue;
    const auto last = static_cast<Node>(Random(row, turn).below(network.columns + width - 1));
    query.first = std::clamp(last - width + 1, 0, network.columns - width);
    const Row routes = costs.row(row, query, 0, costs.memory());
    StrandMinima minima;
    costs.kernels().strand_minima(routes, 0, minima);
    const auto best = std::ranges::min_element(minima.value) - minima.value;
    if (!(minima.value[best] - query.prices[row] < query.bound)) continue;
    out.push_back(
        offer_of(network, row, routes, static_cast<Node>(minima.place[best]), query.prices[row]));
  }
}

void routes_within(Costs& costs, const Query& query, size_t most, std::vector<Offer>& out,
                   const Job& job) {
  costs.memory().corrections.clear();
  for_each_row(costs, query.prices, out, job, [&](Node row, RowMemory& memory, auto& offers) {
    const Row routes = costs.row(row, query, most, memory);
    const size_t count = mark(costs, routes, query.prices[row], nullptr, query.bound, memory);
    const size_t step = count > most ? blocks_of(count, most) : 1;
    size_t due = step > 1 ? scattered(row, step) : 0;
    for_each_mark(memory.marks, [&](size_t k) {
      if (due-- > 0) return;
      due = step - 1;
      offers.push_back(offer_of(costs.network(), row, routes, k, query.prices[row]));
    });
  });
}

void routes_to_root(const Costs& costs, const Query& query, std::vector<Offer>& out) {
  const Network& network = costs.network();
  for (Node giver = network.first_giver(); giver < network.end_of_givers(); ++giver) {
    const Route route = route_between(network, giver, network.root());
    const double cost = costs.of_keeping(giver);
    const double reduced = cost - query.prices[route.tail] + query.prices[route.head];
    if (reduced < query.bound) out.push_back({cost, reduced, route});
  }
}

void row_minima(Costs& costs, const Query& query, std::span<double> least, const Job& job) {
  std::vector<Offer> none;
  for_each_row(costs, query.prices, none, job, [&](Node row, RowMemory& memory, auto&) {
    least[row] = costs.kernels().minimum(costs.row(row, query, 1, memory));
  });
}

void column_minima(Costs& costs, const Query& query, std::span<double> least, const Job& job) {
  if (costs.source().is_points()) {
    return costs.least_from_points(costs.source().from, query.prices.first(costs.source().rows),
                                   least, job);
  }
  std::ranges::fill(least, kInfinity);
  // Each thread takes a band of a dense matrix's columns.
  const Source& source = costs.source();
  const size_t bands = source.is_dense() ? std::min(job.threads, 1 + source.columns / 1024) : 1;
  const size_t width = blocks_of(source.columns, bands);
  parallel_for(job, bands, 0.2 * source.places() / bands, [&](size_t band) {
    RowMemory memory;
    const size_t first = band * width;
    const Query part{query.prices, kInfinity, first,
                     bands > 1 ? std::min(width, source.columns - first) : 0};
    for (Node row = 0; row < costs.network().rows; ++row) {
      if (row % 64 == 63) job.checkpoint();
      const double price = query.prices[row];
      if (price == -kInfinity) continue;
      const Row routes = costs.row(row, part, 0, memory);
      if (source.is_dense()) {
        costs.kernels().lower(routes.cells, routes.scale, price, routes.count,
                              least.data() + first);
        continue;
      }
      for (size_t k = 0; k < routes.count; ++k) {
        double& value = least[routes.columns[k]];
        value = std::min(value, routes.cells[k] * routes.scale - price);
      }
    }
  });
}

bool all_rows(Costs& costs, const FinePrices& fine, double bound, const Job& job,
              const RowTest& test) {
  const Query query{fine.prices, bound + 2 * fine.largest_correction + 1};
  const double* const corrections = fine.corrections.data() + costs.network().rows;
  std::atomic<bool> holds = true;
  std::vector<Offer> none;
  for_each_row(costs, fine.prices, none, job, [&](Node row, RowMemory& memory, auto&) {
    if (!holds) return;
    const Row routes = costs.row(row, query, 0, memory);
    if (!test(row, routes, corrections_of(routes, corrections, memory))) holds = false;
  });
  return holds;
}

void for_each_row_of_ties(Costs& costs, const FinePrices& fine, double bound, const Job& job,
                          const std::function<void(Node, std::vector<Node>&)>& visit) {
  const Query query{fine.prices, bound + 2 * fine.largest_correction + 1};
  const double* const corrections = fine.corrections.data() + costs.network().rows;
  std::vector<Offer> none;
  std::vector<Node> columns;
  for_each_row(costs, fine.prices, none, job.serial(), [&](Node row, RowMemory& memory, auto&) {
    const Row routes = costs.row(row, query, 0, memory);
    mark(costs, routes, fine.prices[row], corrections, bound + fine.corrections[row], memory);
    columns.clear();
    for_each_mark(memory.marks, [&](size_t k) { columns.push_back(routes.column(k)); });
    if (costs.source().is_points()) std::ranges::sort(columns);
    visit(row, columns);
  });
}

}  // namespace pvcore::transport
