// Eigen on the benchmark's own arrays. Row-major products with a dense operand are the ones that it threads.
#include <Eigen/SparseCore>

#include "bench/cpu/peers.h"
#include "ir/text.h"

namespace sparsec::bench {
namespace {

template <class T> using Sparse = Eigen::SparseMatrix<T, Eigen::RowMajor>;
template <class T> using Vector = Eigen::Map<Eigen::Matrix<T, Eigen::Dynamic, 1>>;
using Dense = Eigen::Map<Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;

template <class T> Eigen::Map<const Sparse<T>> mapped(const CsrView& m) {
  return {m.rows, m.columns, m.entries, m.positions, m.coordinates, static_cast<const T*>(m.values)};
}

template <class T> void spmv(const Problem& p) {
  Vector<T>(p.out.data<T>(), p.a.rows).noalias() = mapped<T>(p.a) * Vector<T>(p.x.data<T>(), p.a.columns);
}

void transposed_spmv(const Problem& p) {
  Vector<float>(p.out.data<float>(), p.a.columns).noalias() =
      mapped<float>(p.a).transpose() * Vector<float>(p.x.data<float>(), p.a.rows);
}

void spmm(const Problem& p) {
  Dense(p.out.data<float>(), p.a.rows, p.width).noalias() =
      mapped<float>(p.a) * Dense(p.x.data<float>(), p.a.columns, p.width);
}

Peer into_out(const Problem& problem, void (*routine)(const Problem&)) {
  return {"eigen", [routine, &problem] { return Contender{[routine, &problem] { routine(problem); }}; }};
}

/// The result keeps its memory from run to run.
Peer assembling(const std::function<void(Sparse<float>&)>& assign) {
  return {"eigen", [=] {
            const auto c = std::make_shared<Sparse<float>>();
            const auto result = [=] {
              return CsrView{int(c->rows()),     int(c->cols()),     int(c->nonZeros()),
                             c->outerIndexPtr(), c->innerIndexPtr(), c->valuePtr()};
            };
            return Contender{[=] { assign(*c); }, result};
          }};
}

} // namespace

std::string open_eigen(int threads) {
  Eigen::setNbThreads(threads);
  return concat("Eigen ", EIGEN_WORLD_VERSION, ".", EIGEN_MAJOR_VERSION, ".", EIGEN_MINOR_VERSION);
}

std::vector<Peer> eigen_peers(const Problem& problem) {
  const CsrView a = problem.a, b = problem.b;
  switch (problem.operation) {
  case Operation::Product:
    return {into_out(problem, problem.width > 1 ? spmm : problem.f64 ? spmv<double> : spmv<float>)};
  case Operation::TransposedProduct: return {into_out(problem, transposed_spmv)};
  case Operation::Sum: return {assembling([=](Sparse<float>& c) { c = mapped<float>(a) + mapped<float>(b); })};
  case Operation::Square: return {assembling([=](Sparse<float>& c) { c = mapped<float>(a) * mapped<float>(a); })};
  case Operation::Transposition: return {assembling([=](Sparse<float>& c) { c = mapped<float>(a).transpose(); })};
  default: return {};
  }
}

} // namespace sparsec::bench
