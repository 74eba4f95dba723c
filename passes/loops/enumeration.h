// Emits the loops of a planned traversal. All its nests share one body: the nest is a number at run time, each step
// branches on it, and a point that several nests reach belongs to the first. So code grows linearly with a union.
#pragma once
#include "passes/loops/evaluator.h"
#include "passes/loops/view.h"
#include "passes/tensor/support.h"

namespace sparsec::passes {

/// Tells the user that the read goes through a sorted copy.
void remark_on_transposition(Site& site, const Op& read);

/// A place in the loops. Indices that no step has reached yet are 0.
struct Point {
  Val nest;
  Vals indices;
  std::vector<Located> located;
};

class Enumeration {
public:
  /// Makes the views, on the host. `numbered_rows` is for the view of the very first step.
  Enumeration(Site& site, Traversal traversal, bool numbered_rows = false);

  const Traversal traversal;

  size_t depth() const;
  Point start(Val nest) const;
  const View& first_view() const { return *views[0][0]; }
  /// On the host: how many candidates the very first step has, if it walks all the entries of a read.
  Val candidates_of_whole_read() const;
  /// Whether there is one step, and every candidate of it is a point.
  bool is_exact() const;

  /// The numbers of a step's candidates.
  Span candidates(const Evaluator& outer, size_t step, const Point& from) const;
  /// Moves `point` to a candidate, and says whether it is one of the loop's points.
  Val advance(const Evaluator& outer, size_t step, Point& point, Val number) const;
  /// Makes a point stand again on the entries that its first steps found at these positions.
  void relocate(const Evaluator& outer, Point& point, const Vals& positions) const;
  /// Binds a point that all steps have reached, and says whether it belongs to its nest.
  Val arrive(Evaluator& evaluator, const Point& point) const;

  using Visit = std::function<Vals(Evaluator& at, Val owned, const Vals& so_far)>;
  /// All the loops, in one thread.
  Vals fold(const Evaluator& outer, const Vals& initial, const Visit& visit) const;
  /// The loops from one candidate of `step` inwards.
  Vals fold_below(const Evaluator& outer, size_t step, Point point, Val number, const Vals& initial,
                  const Visit& visit) const;

private:
  Vals for_nest(Val nest, const std::function<Vals(size_t)>& body, size_t first = 0) const;
  Vals fold_step(const Evaluator& outer, size_t step, const Point& from, const Vals& initial, const Visit& visit) const;
  void bind(Evaluator& evaluator, const Point& point) const;
  Val& index_in(Point& point, const Value* index) const;
  Span candidates_in(Evaluator& evaluator, size_t nest, size_t step) const;
  Val advance_in(const Evaluator& outer, size_t nest, size_t step, Point& point, Val number) const;

  Site& site;
  std::vector<std::vector<std::optional<View>>> views; // by nest and step
};

} // namespace sparsec::passes
