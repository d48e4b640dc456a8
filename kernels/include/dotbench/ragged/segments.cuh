// Sums of segments, in registers. A team of lanes, whose size suits the mean length, adds each
// short segment. It leaves a long one to a second launch, as chunks that are shared among all
// warps. The order of the additions follows from the lengths alone, so the bits repeat.
#pragma once

#include "dotbench/gpu/block_reduce.cuh"
#include "dotbench/ragged/readers.cuh"

namespace dotbench::detail::ragged {

// A row is cut into packs, each of which is one load. 2^across_bits neighbouring lanes take a pack
// each, which makes a tile, and 2^along_bits such groups take the terms in turn.
struct Teams {
  Index tiles;
  int across_bits;
  int along_bits;
  int longest;  // That a team adds by itself.
};

struct Chunk {
  Index output;
  Index first_sibling;  // A segment's chunks lie together.
};

template <class Sum>
struct Chunks {
  Chunk* list;
  unsigned* arrivals;  // For each first sibling and tile.
  Sum* partial_sums;   // For each chunk and column.
  Index capacity;
};

// Near the root of the length, so that adding a chunk takes as long as merging all of them.
__device__ inline Index chunk_length(Index length, int across_bits) {
  const int least = larger(kLeastChunk, 1024 >> across_bits);
  return larger<Index>(least, Index{1} << (64 - __clzll(length)) / 2);
}

// One lane's sums: a pack of neighbouring columns.
template <class Sum, class Reader>
class PackSums {
  using T = typename Reader::Element;
  static constexpr int kPack = Reader::kPack;

 public:
  __device__ void add(const RowTerms<T>& terms, Index column, Share share, const Status& status) {
    Reader::add(sums_, terms, column, share, status);
  }

  // The first member gets the total. The whole warp must call.
  __device__ void merge_members(int across_bits, int along_bits) {
#pragma unroll 1
    for (int bit = along_bits - 1; bit >= 0; --bit) {
#pragma unroll
      for (Sum& sum : sums_) sum.merge(shuffled_down(sum, 1 << (bit + across_bits)));
    }
  }

  __device__ void store(Sum* to) const {
#pragma unroll
    for (int p = 0; p < kPack; ++p) to[p] = sums_[p];
  }

  // Other blocks wrote them, so the loads must pass the multiprocessor's cache by.
  __device__ void merge_stored(const Sum* from) {
    using Piece = std::conditional_t<alignof(Sum) == 8, Word, unsigned>;
#pragma unroll
    for (int p = 0; p < kPack; ++p) {
      Piece pieces[sizeof(Sum) / sizeof(Piece)];
      const Piece* next = reinterpret_cast<const Piece*>(from + p);
#pragma unroll
      for (Piece& piece : pieces) piece = __ldcg(next++);
      sums_[p].merge(bit_cast<Sum>(pieces));
    }
  }

  __device__ void finish(Result<T>* results, const Status& status) const {
#pragma unroll
    for (int p = 0; p < kPack; ++p) status.finish(sums_[p], results + p);
  }

 private:
  Sum sums_[kPack] = {};
};

template <class Sum>
__device__ void list_chunks(Index output, Index length, const Teams& teams,
                            const Chunks<Sum>& chunks, const Status& status) {
  const Index count = divide_up(length, chunk_length(length, teams.across_bits));
  const auto first = static_cast<Index>(atomicAdd(&status.progress->chunks, count));
  // Only segments that overlap can be too many, and some team then finds its starts unsorted.
  if (first + count > chunks.capacity) return;
  for (Index i = 0; i < count; ++i) chunks.list[first + i] = {output, first};
  for (Index tile = 0; tile < teams.tiles; ++tile) chunks.arrivals[first * teams.tiles + tile] = 0;
}

template <class Sum, class Reader, class T>
__global__ void __launch_bounds__(kBlockThreads)
    short_segments_kernel(SegmentSums<T> job, Teams teams, Chunks<Sum> chunks, Result<T>* results,
                          Status status) {
  wait_for_earlier_kernels();
  const Index team = grid_rank() >> (teams.across_bits + teams.along_bits);
  const Index output = teams.tiles == 1 ? team : team / teams.tiles;
  const Index tile = team - output * teams.tiles;
  const int member = threadIdx.x >> teams.across_bits & ((1 << teams.along_bits) - 1);
  const Index column =
      ((tile << teams.across_bits) + (threadIdx.x & ((1 << teams.across_bits) - 1))) *
      Reader::kPack;

  PackSums<Sum, Reader> sums;
  bool is_short = false;
  if (output < job.segments.size() && column < job.terms.width) {
    const Index begin = job.segments.begins[output], end = job.segments.ends[output];
    const bool leads = member == 0 && column == 0;
    RaggedFault fault{};
    if (find_fault(output, begin, end, job.terms.count, fault)) {
      if (leads) status.fail(fault);
    } else if (end - begin > teams.longest) {
      if (leads) list_chunks(output, end - begin, teams, chunks, status);
    } else {
      is_short = true;
      sums.add(job.terms, column,
               {begin, static_cast<int>(end - begin), member, 1 << teams.along_bits}, status);
    }
  }
  sums.merge_members(teams.across_bits, teams.along_bits);
  if (is_short && member == 0) sums.finish(results + output * job.terms.width + column, status);
}

// A warp takes one tile of one chunk. The last to finish a tile of a segment merges it.
template <class Sum, class Reader, class T>
__global__ void __launch_bounds__(kBlockThreads)
    long_segments_kernel(SegmentSums<T> job, Teams teams, Chunks<Sum> chunks, Result<T>* results,
                         Status status) {
  wait_for_earlier_kernels();
  const auto listed = static_cast<Index>(status.progress->chunks);
  if (listed > chunks.capacity) return;
  const int lane = threadIdx.x % kWarpSize, member = lane >> teams.across_bits;
  const int along_bits = 5 - teams.across_bits, members = 1 << along_bits;
  const Index width = job.terms.width;
  for (Index item = grid_rank() / kWarpSize; item < listed * teams.tiles;
       item += grid_size() / kWarpSize) {
    const Index at = teams.tiles == 1 ? item : item / teams.tiles, tile = item - at * teams.tiles;
    const Index column =
        ((tile << teams.across_bits) + (lane & ((1 << teams.across_bits) - 1))) * Reader::kPack;
    const bool has_column = column < width;
    const Chunk chunk = chunks.list[at];
    const Index begin = job.segments.begins[chunk.output];
    const Index length = job.segments.ends[chunk.output] - begin;
    const Index each = chunk_length(length, teams.across_bits);
    const Index skipped = (at - chunk.first_sibling) * each;

    PackSums<Sum, Reader> sums;
    if (has_column) {
      sums.add(
          job.terms, column,
          {begin + skipped, static_cast<int>(smaller(each, length - skipped)), member, members},
          status);
    }
    sums.merge_members(teams.across_bits, along_bits);
    if (length > each) {
      const Index siblings = (length + each - 1) >> (63 - __clzll(each));
      if (has_column && member == 0) sums.store(chunks.partial_sums + at * width + column);
      __threadfence();
      __syncwarp();
      unsigned* const arrivals = &chunks.arrivals[chunk.first_sibling * teams.tiles + tile];
      if (!__any_sync(~0U, lane == 0 && atomicAdd(arrivals, 1) == siblings - 1)) continue;
      __threadfence();
      sums = {};
#pragma unroll 4
      for (Index i = member; i < (has_column ? siblings : 0); i += members) {
        sums.merge_stored(chunks.partial_sums + (chunk.first_sibling + i) * width + column);
      }
      sums.merge_members(teams.across_bits, along_bits);
    }
    if (has_column && member == 0) sums.finish(results + chunk.output * width + column, status);
  }
}

inline constexpr int kTermsForEachMember = 4;
inline constexpr int kLongBlocksEach = 4;

inline Teams teams_for(Index terms, Index outputs, Index packs, int multiprocessors) {
  Teams teams{divide_up(packs, kWarpSize), lane_bits_for(packs), 0, 0};
  const Index mean = terms / outputs;
  while (teams.across_bits + teams.along_bits < 5 &&
         mean >> (teams.along_bits + 1) >= kTermsForEachMember) {
    ++teams.along_bits;
  }
  teams.longest = larger(kLeastChunk, 32 << teams.along_bits);
  // If the teams alone fill the card, segments of the usual length need no second launch.
  const Index lanes = outputs * teams.tiles << (teams.across_bits + teams.along_bits);
  if (lanes >= Index{multiprocessors} * 768) {
    teams.longest =
        static_cast<int>(larger<Index>(teams.longest, smaller<Index>(2 * mean, 1 << 20)));
  }
  return teams;
}

template <class Sum, class Reader, class T>
void launch_segments(Chain& chain, const SegmentSums<T>& job, Result<T>* results) {
  const RowTerms<T>& terms = job.terms;
  const Index outputs = job.segments.size();
  const Teams teams =
      teams_for(terms.count, outputs, terms.width / Reader::kPack, chain.multiprocessors());
  // A long segment has over kLeastChunk terms, and only its last chunk has fewer.
  const Index capacity = terms.count / (kLeastChunk / 2);
  const Chunks<Sum> chunks{chain.take<Chunk>(capacity),
                           chain.take<unsigned>(capacity * teams.tiles),
                           chain.take<Sum>(capacity * terms.width), capacity};
  const Index lanes = outputs * teams.tiles << (teams.across_bits + teams.along_bits);
  if (divide_up(lanes, kBlockThreads) > INT32_MAX) {
    throw LayoutError("a GPU call cannot have " + std::to_string(outputs) + " outputs");
  }
  chain.launch(short_segments_kernel<Sum, Reader, T>,
               {static_cast<int>(divide_up(lanes, kBlockThreads))}, job, teams, chunks, results,
               chain.status());
  chain.launch(long_segments_kernel<Sum, Reader, T>,
               chain.shape_for(capacity * teams.tiles * kWarpSize, kLongBlocksEach), job, teams,
               chunks, results, chain.status());
}

template <class Sum, class T>
void add_segments(Chain& chain, const SegmentSums<T>& job, Result<T>* results) {
  constexpr int kPack = sizeof(uint4) / sizeof(Result<T>);
  using Packs = RowReader<T, kPack, false>;
  const RowTerms<T>& terms = job.terms;
  const auto with = [&](auto reader) {
    launch_segments<Sum, decltype(reader)>(chain, job, results);
  };
  const auto with_either = [&](auto alone, auto product) {
    terms.has_y ? with(product) : with(alone);
  };
  if (job.segments.size() == 0) return;

  const bool dense =
      terms.width == 1 && terms.x.row_stride == 1 && (!terms.has_y || terms.y.row_stride == 1);
  if (dense && !terms.has_picks())
    return with_either(NumberReader<T, false>{}, NumberReader<T, true>{});
  if (dense && !terms.picks_y && terms.picks.stride == 1) {
    return terms.picks.wide ? with(SparseReader<T, std::int64_t>{})
                            : with(SparseReader<T, std::int32_t>{});
  }
  if (terms.width % kPack == 0 && Packs::can_load(terms.x) && Packs::can_load(terms.y)) {
    return with_either(Packs{}, RowReader<T, kPack, true>{});
  }
  with_either(RowReader<T, 1, false>{}, RowReader<T, 1, true>{});
}

}  // namespace dotbench::detail::ragged
