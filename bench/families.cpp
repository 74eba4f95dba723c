// Seeded generators of the matrix families. Rows are made in parallel, each from a seed of its own.
#include "bench/families.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "bench/random.h"

namespace sparsec::bench {
namespace {

using Row = std::vector<int>;

double normal(Random& random) {
  const double radius = std::sqrt(-2 * std::log(1 - random.unit()));
  return radius * std::cos(2 * std::numbers::pi * random.unit());
}

/// `fill(i, random, row)` appends row i's columns in any order, with duplicates if it likes.
/// Values are uniform in [0.5, 1.5), with a random sign.
template <class Fill> Csr square_matrix(int n, uint64_t seed, Fill fill) {
  constexpr int chunk = 256;
  const int chunks = (n + chunk - 1) / chunk;
  std::vector<std::vector<int>> parts(chunks);
  Csr a{n, n, std::vector<int>(size_t(n) + 1)};
#pragma omp parallel for schedule(dynamic)
  for (int c = 0; c < chunks; ++c) {
    Row row;
    for (int i = c * chunk; i < std::min(n, (c + 1) * chunk); ++i) {
      Random random{mix(mix(seed) + uint64_t(i))};
      row.clear();
      fill(i, random, row);
      std::sort(row.begin(), row.end());
      row.erase(std::unique(row.begin(), row.end()), row.end());
      a.positions[i + 1] = int(row.size());
      parts[c].insert(parts[c].end(), row.begin(), row.end());
    }
  }
  std::partial_sum(a.positions.begin(), a.positions.end(), a.positions.begin());
  a.coordinates.resize(a.positions.back());
  a.values.resize(a.positions.back());
#pragma omp parallel for schedule(dynamic)
  for (int c = 0; c < chunks; ++c) {
    Random random{mix(mix(~seed) + uint64_t(c))};
    int p = a.positions[c * chunk];
    for (int column : parts[c]) {
      const float magnitude = float(0.5 + random.unit());
      a.coordinates[p] = column;
      a.values[p++] = random.next() & 1 ? magnitude : -magnitude;
    }
  }
  return a;
}

/// A coin for the link between two nodes that falls alike from both ends.
bool linked(int u, int v, double chance, uint64_t seed) {
  return Random{mix(seed ^ (uint64_t(std::min(u, v)) << 32 | uint64_t(std::max(u, v))))}.unit() < chance;
}

using Point = std::array<int, 3>;

template <class Visit> void for_adjacent(Point at, int side, Visit visit) {
  for (int z = std::max(at[2] - 1, 0); z <= std::min(at[2] + 1, side - 1); ++z)
    for (int y = std::max(at[1] - 1, 0); y <= std::min(at[1] + 1, side - 1); ++y)
      for (int x = std::max(at[0] - 1, 0); x <= std::min(at[0] + 1, side - 1); ++x) visit(Point{x, y, z});
}

Csr lattice(int side, int unknowns, double chance, uint64_t seed) {
  return square_matrix(side * side * side * unknowns, seed, [=](int i, Random&, Row& row) {
    const int u = i / unknowns;
    for_adjacent({u % side, u / side % side, u / side / side}, side, [&](Point at) {
      const int v = (at[2] * side + at[1]) * side + at[0];
      if (v != u && !linked(u, v, chance, seed)) return;
      for (int d = 0; d < unknowns; ++d) row.push_back(v * unknowns + d);
    });
  });
}

Csr stencil(double size, uint64_t seed) { return lattice(int(128 * std::cbrt(size)), 1, 1.0, seed); }

Csr fem(double size, uint64_t seed) { return lattice(int(64 * std::cbrt(size)), 3, 0.8, seed); }

Csr road(double size, uint64_t seed) {
  const int side = int(3500 * std::sqrt(size)), n = side * side;
  return square_matrix(n, seed, [=](int i, Random&, Row& row) {
    for (int v : {i - side, i - 1, i + 1, i + side})
      if (v >= 0 && v < n && linked(i, v, 0.62, seed)) row.push_back(v);
  });
}

/// Graph500's parameters (.57, .19, .19, .05) and 16 edges a vertex.
Csr rmat(double size, uint64_t seed) {
  const int bits = 21 + int(std::lround(std::log2(size))), n = 1 << bits;
  std::vector<int> label(n), vertex(n);
  std::iota(label.begin(), label.end(), 0);
  Random shuffle{seed};
  for (int i = n - 1; i > 0; --i) std::swap(label[i], label[shuffle.below(i + 1)]);
  for (int v = 0; v < n; ++v) vertex[label[v]] = v;
  return square_matrix(n, seed, [&](int i, Random& random, Row& row) {
    const int u = vertex[i], ones = std::popcount(unsigned(u));
    const double degree = 16.0 * n * std::pow(0.24, ones) * std::pow(0.76, bits - ones);
    for (int e = int(degree + random.unit()); e > 0; --e) {
      int v = 0;
      for (int b = 0; b < bits; ++b) v |= int(random.unit() < (u >> b & 1 ? 0.05 / 0.24 : 0.25)) << b;
      row.push_back(label[v]);
    }
  });
}

Csr uniform(double size, uint64_t seed) {
  const int n = int(1e6 * size);
  return square_matrix(n, seed, [=](int, Random& random, Row& row) {
    for (int e = 16 + random.below(33); e > 0; --e) row.push_back(random.below(n));
  });
}

Csr circuit(double size, uint64_t seed) {
  const int n = int(4e6 * size);
  return square_matrix(n, seed, [=](int i, Random& random, Row& row) {
    row.push_back(i);
    if (i % (n / 8) == n / 16)
      for (int e = n / 10; e > 0; --e) row.push_back(random.below(n));
    for (int e = 1 + random.below(9); e > 0; --e)
      row.push_back(random.below(10) ? std::clamp(i + int(200 * normal(random)), 0, n - 1) : random.below(n));
  });
}

Csr social(double size, uint64_t seed) {
  constexpr int community = 4096;
  const int n = int(233000 * size);
  return square_matrix(n, seed, [=](int i, Random& random, Row& row) {
    const int first = i / community * community, members = std::min(community, n - first);
    for (int e = std::min(n / 8, int(130 * std::exp(normal(random)))); e > 0; --e)
      row.push_back(random.below(5) ? first + random.below(members) : random.below(n));
  });
}

Csr pruned(double size, uint64_t seed) {
  const int n = int(8192 * std::sqrt(size));
  return square_matrix(n, seed, [=](int, Random& random, Row& row) {
    const double chance = 0.05 + 0.1 * random.unit();
    for (int j = 0; j < n; ++j)
      if (random.unit() < chance) row.push_back(j);
  });
}

Csr small(double, uint64_t seed) {
  constexpr int n = 20000;
  return square_matrix(n, seed, [](int, Random& random, Row& row) {
    for (int e = 1 + int(2.4 * std::exp(normal(random))); e > 0; --e) row.push_back(random.below(n));
  });
}

constexpr int bits_an_axis = 10;

Point on_z_curve(int code) {
  Point point{};
  for (int bit = 0; bit < 3 * bits_an_axis; ++bit) point[bit % 3] |= (code >> bit & 1) << bit / 3;
  return point;
}

/// Random points in a cube, numbered along a Z curve. Each is linked to those within the radius that holds 16 on
/// average, which is about a Delaunay mesh's degree.
Csr cloud(double size, uint64_t seed) {
  const int n = int(2e6 * size);
  const double radius = (1 << bits_an_axis) * std::cbrt(16 / (n * 4 * std::numbers::pi / 3));
  std::vector<int> codes(n);
  Random random{seed};
  for (int& code : codes) code = random.below(1 << 3 * bits_an_axis);
  std::sort(codes.begin(), codes.end());
  std::vector<Point> points(n);
#pragma omp parallel for
  for (int i = 0; i < n; ++i) points[i] = on_z_curve(codes[i]);

  // The curve passes through each cell in one piece, and a cell is wider than the radius.
  const int shift = std::bit_width(unsigned(radius)), side = 1 << (bits_an_axis - shift);
  const auto cell_of = [=](Point p) { return Point{p[0] >> shift, p[1] >> shift, p[2] >> shift}; };
  const auto number = [=](Point cell) { return (cell[2] * side + cell[1]) * side + cell[0]; };
  std::vector<int> first(side * side * side, n), last(first.size(), -1);
  for (int i = 0; i < n; ++i) {
    const int cell = number(cell_of(points[i]));
    first[cell] = std::min(first[cell], i);
    last[cell] = i;
  }
  return square_matrix(n, seed, [&](int i, Random&, Row& row) {
    const Point p = points[i];
    for_adjacent(cell_of(p), side, [&](Point cell) {
      for (int j = first[number(cell)]; j <= last[number(cell)]; ++j) {
        const int x = points[j][0] - p[0], y = points[j][1] - p[1], z = points[j][2] - p[2];
        if (x * x + y * y + z * z <= radius * radius) row.push_back(j);
      }
    });
  });
}

constexpr Family all_families[] = {
    {"stencil", "a 27-point grid", stencil, 0.25},
    {"fem", "an irregular lattice with three unknowns a node", fem, 0.125},
    {"road", "2.5 local entries a row", road, 1},
    {"rmat", "a power-law graph with shuffled vertices", rmat, 1.0 / 32},
    {"uniform", "32 entries a row, with no locality", uniform, 0.25},
    {"circuit", "short local rows, and eight that touch a tenth of the columns", circuit, 1},
    {"social", "log-normal degrees near 200, mostly within communities", social, 0.05},
    {"pruned", "a weight matrix, 90% sparse", pruned, 0.2},
    {"small", "a citation graph of 20,000 rows at any size, where launch cost shows", small, 1},
    {"cloud", "an unstructured 3-D mesh along a Z curve", cloud, 0.5, false},
};

} // namespace

std::span<const Family> families() { return all_families; }

} // namespace sparsec::bench
