// A team of GPU threads that folds a row in packets. Its `lanes` threads spread over the dense dimension, each with
// `quads` vectors, and `ways` teams share out the entries of one row.
//
// What depends on an entry but not on the lane is computed once, by the thread that holds the entry, and reaches the
// others by a shuffle; its arrays are read a packet ahead. All the gathers of a packet are in flight together.
#pragma once
#include <deque>

#include "passes/schedule/fold.h"

namespace sparsec::passes {

struct TeamShape {
  Val lanes;      // i32, a power of two; at least `unroll` unless it is a constant
  int vector = 1; // lanes in one load; more than 1 needs `Instance::is_aligned`
  int quads = 1;
  int unroll = 4;      // entries in a packet, for each way
  bool looped = false; // a `fold_lanes` may be wider than the team

  Val span() const { return resize(lanes, Scalar::I64) * (vector * quads); }
  std::string describe() const;
};

class Team {
public:
  /// On the device. `slice` says which part of the width this team covers.
  Team(const Fold& fold, const TeamShape& shape, Val slice);

  const TeamShape shape;
  const Val lane;   // this thread in its team
  const Val number; // this team in its block

  /// The values of the term that depend on the row alone.
  class Row {
  public:
    Row(const Team& team, Val segment);
    Row(const Row&) = delete;
    Row& operator=(const Row&) = delete;

    /// Computes now what the entries will use, so that their loop need not.
    void prepare();

  private:
    friend Team;
    Instance& add_lanes(std::deque<Instance>& to, const Lanes& lanes);

    const Team& team;
    Instance scalars;
    std::deque<Instance> quads;
  };

  /// One way's entries: `first`, `first + ways`, ..., below `end`.
  struct Packet {
    Val first, end, ways;
  };

  /// The accumulators, quad by quad.
  Vals identities() const;
  Vals fetch(const Packet& packet) const;
  Vals absorb(Row& row, const Packet& packet, const Vals& fetched, const Vals& so_far) const;
  /// All the packets of a way, for every team of the warp together.
  Vals walk(Val segment, const Packet& first) const;

  Vals combine(const Vals& a, const Vals& b) const;
  /// Over `ways` teams of one warp. The first has the result.
  Vals combine_ways(const Vals& folded, Val ways) const;
  /// Calls `use` with each quad's lanes and accumulators.
  void for_quads(const Vals& folded, const std::function<void(const Lanes&, const Vals&)>& use) const;
  /// A guess at the registers of the loads in flight and the accumulators.
  static int registers(const Fold& fold, const TeamShape& shape);

private:
  class Step;

  Lanes lanes_of(int quad, Val first_lane) const;
  Val held_offset(int held, Val ways) const;

  const Fold& fold;
  Builder& b;
  const int holders; // threads of the team that hold entries
  const Val extent;  // of the dense dimension
  const Val first_lane;
};

} // namespace sparsec::passes
