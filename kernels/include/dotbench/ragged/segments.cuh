// Sums of segments, in registers. A team of lanes, whose size suits the mean length, adds each
// short segment. It leaves a long one to a second launch, as chunks that are shared among all
// warps. The order of the additions follows from the lengths, the alignment and the card, so the
// bits repeat.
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
  Index begin;  // Of the whole segment, as is the length.
  Index length;
  Index first_sibling;  // A segment's chunks lie together.
};

template <class Sum>
struct Chunks {
  Chunk* list;
  unsigned* arrivals;  // For each first sibling and tile.
  Sum* partial_sums;   // For each chunk and column.
  Index capacity;
};

// The logarithm of a chunk's length. That is near the root of the segment's, so that adding a chunk
// takes as long as merging all of them.
__device__ inline int chunk_bits(Index length, int across_bits) {
  return larger(larger(log2_of(kLeastChunk), 10 - across_bits), (64 - __clzll(length)) / 2);
}

__device__ inline Index chunk_count(Index length, int bits) { return ((length - 1) >> bits) + 1; }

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

  // Merges from[0], from[stride] and so on. Other blocks wrote them, so the loads must pass the
  // multiprocessor's cache by.
  __device__ void merge_stored(const Sum* from, Index stride, int count) {
    using Piece = std::conditional_t<alignof(Sum) == 8, Word, unsigned>;
    constexpr int kPieces = sizeof(Sum) / sizeof(Piece);
    constexpr int kInFlight = smaller<int>(larger<int>(64 / (kPack * sizeof(Sum)), 2), 8);
#pragma unroll 1
    for (int first = 0; first < count; first += kInFlight) {
      Piece pieces[kInFlight][kPack][kPieces] = {};
#pragma unroll
      for (int u = 0; u < kInFlight; ++u) {
        const auto* next = reinterpret_cast<const Piece*>(from + (first + u) * stride);
#pragma unroll
        for (int i = 0; i < kPack * kPieces; ++i) {
          if (first + u < count) pieces[u][i / kPieces][i % kPieces] = __ldcg(next + i);
        }
      }
#pragma unroll
      for (int i = 0; i < kInFlight * kPack; ++i) {
        sums_[i % kPack].merge(bit_cast<Sum>(pieces[i / kPack][i % kPack]));
      }
    }
  }

  __device__ void finish(Result<T>* results, Index position, const Status& status) const {
#pragma unroll
    for (int p = 0; p < kPack; ++p) status.finish(sums_[p], results, position + p);
  }

 private:
  Sum sums_[kPack] = {};
};

// The whole warp must call. It lists the chunks of each lane's segment, unless that has no length.
template <class Sum>
__device__ void list_chunks(Chunk mine, const Teams& teams, const Chunks<Sum>& chunks,
                            const Status& status) {
  const auto count_of = [&](const Chunk& chunk) {
    return chunk_count(chunk.length, chunk_bits(chunk.length, teams.across_bits));
  };
  if (mine.length > 0) mine.first_sibling = atomicAdd(&status.progress->chunks, count_of(mine));
  const int lane = threadIdx.x % kWarpSize;
#pragma unroll 1
  for (unsigned lanes = __ballot_sync(~0U, mine.length > 0); lanes != 0; lanes &= lanes - 1) {
    const auto theirs = [&](Index value) { return __shfl_sync(~0U, value, __ffs(lanes) - 1); };
    const Chunk chunk{theirs(mine.output), theirs(mine.begin), theirs(mine.length),
                      theirs(mine.first_sibling)};
    const Index first = chunk.first_sibling, count = count_of(chunk);
    // Only segments that overlap can be too many, and some team then finds its starts unsorted.
    if (first + count > chunks.capacity) continue;
#pragma unroll 1
    for (Index i = lane; i < count; i += kWarpSize) chunks.list[first + i] = chunk;
#pragma unroll 1
    for (Index i = lane; i < teams.tiles; i += kWarpSize)
      chunks.arrivals[first * teams.tiles + i] = 0;
  }
}

// A team keeps its tile, and takes every `step`th output. Starting a block costs more than a short
// segment does.
template <class Sum, class Reader, class T>
__global__ void __launch_bounds__(kBlockThreads)
    short_segments_kernel(SegmentSums<T> job, Teams teams, int step, Chunks<Sum> chunks,
                          Result<T>* results, Status status) {
  wait_for_earlier_kernels();
  const unsigned team = grid_rank() >> (teams.across_bits + teams.along_bits);
  const unsigned tiles = Reader::kHasRows ? teams.tiles : 1;
  const int across_bits = Reader::kHasRows ? teams.across_bits : 0;
  const Index width = Reader::kHasRows ? job.terms.width : 1;
  const int member = threadIdx.x >> across_bits & ((1 << teams.along_bits) - 1);
  const Index column =
      ((Index{team % tiles} << across_bits) + (threadIdx.x & ((1 << across_bits) - 1))) *
      Reader::kPack;
  const bool leads = member == 0 && column == 0;
  const Index outputs = column < width && team / tiles < step ? job.segments.size() : 0;

  Index output = team / tiles;
  const Segments& segments = job.segments;
  IndexInFlight next_begin, next_end;
  const auto fetch = [&](Index j) {
    if (j < outputs) next_begin.fetch(segments.begins, j), next_end.fetch(segments.ends, j);
  };
  fetch(output);
#pragma unroll 1
  for (; __any_sync(~0U, output < outputs); output += step) {
    const Index begin = next_begin.value(segments.begins), end = next_end.value(segments.ends);
    fetch(output + step);
    const bool is_good = (output < outputs) & can_follow(begin, end, job.terms.count);
    const bool is_bad = (output < outputs) & !is_good;
    const Index length = is_good ? end - begin : 0;
    const bool is_long = length > teams.longest;
    if (__any_sync(~0U, is_bad | is_long)) {
      if (leads && is_bad) status.fail(fault_of_segment(output, begin, end, job.terms.count));
      list_chunks({output, begin, leads && is_long ? length : 0, 0}, teams, chunks, status);
    }

    PackSums<Sum, Reader> sums;
    sums.add(job.terms, column,
             {begin, is_long ? 0 : static_cast<int>(length), member, 1 << teams.along_bits},
             status);
    sums.merge_members(across_bits, teams.along_bits);
    if (output < outputs && !is_long && member == 0)
      sums.finish(results, output * width + column, status);
  }
}

// A warp takes one tile of one chunk. The last to finish a tile of a segment merges it.
template <class Sum, class Reader, class T>
__global__ void __launch_bounds__(kBlockThreads)
    long_segments_kernel(SegmentSums<T> job, Teams teams, Chunks<Sum> chunks, Result<T>* results,
                         Status status) {
  wait_for_earlier_kernels();
  const auto listed = static_cast<Index>(status.progress->chunks);
  if (listed > chunks.capacity) return;
  const Index tiles = Reader::kHasRows ? teams.tiles : 1,
              width = Reader::kHasRows ? job.terms.width : 1;
  const int across_bits = Reader::kHasRows ? teams.across_bits : 0, along_bits = 5 - across_bits;
  const int lane = threadIdx.x % kWarpSize, member = lane >> across_bits, members = 1 << along_bits;
#pragma unroll 1
  for (Index item = grid_rank() / kWarpSize; item < listed * tiles;
       item += grid_size() / kWarpSize) {
    const Index at = item / tiles, tile = item % tiles;
    const Index column =
        ((tile << across_bits) + (lane & ((1 << across_bits) - 1))) * Reader::kPack;
    const bool has_column = column < width;
    const Chunk chunk = chunks.list[at];
    const int bits = chunk_bits(chunk.length, across_bits);
    const Index skipped = (at - chunk.first_sibling) << bits;
    const auto length = static_cast<int>(smaller(Index{1} << bits, chunk.length - skipped));

    PackSums<Sum, Reader> sums;
    sums.add(job.terms, column, {chunk.begin + skipped, has_column ? length : 0, member, members},
             status);
    sums.merge_members(across_bits, along_bits);
    if (const auto siblings = static_cast<int>(chunk_count(chunk.length, bits)); siblings > 1) {
      if (has_column && member == 0) sums.store(chunks.partial_sums + at * width + column);
      __threadfence();
      __syncwarp();
      unsigned* const arrivals = &chunks.arrivals[chunk.first_sibling * tiles + tile];
      if (!__any_sync(~0U, lane == 0 && atomicAdd(arrivals, 1) + 1 == siblings)) continue;
      __threadfence();
      sums = {};
      sums.merge_stored(chunks.partial_sums + (chunk.first_sibling + member) * width + column,
                        members * width,
                        has_column ? (siblings - member + members - 1) >> along_bits : 0);
      sums.merge_members(across_bits, along_bits);
    }
    if (has_column && member == 0) sums.finish(results, chunk.output * width + column, status);
  }
}

// Measured on an H100.
inline constexpr int kShortBlocksEach = 60;
inline constexpr int kLongBlocksEach = 12;

// A sparse product wants larger teams, whose loads touch fewer cache lines. In a short row, that
// gains less than the merges of measured sums cost.
inline int terms_for_each_member(bool is_sparse, bool is_measured, Index mean_length) {
  if (!is_sparse) return 16;
  return is_measured && mean_length < kWarpSize ? 8 : 4;
}

inline Teams teams_for(Index mean, Index outputs, Index packs, int each, int multiprocessors) {
  Teams teams{divide_up(packs, kWarpSize), lane_bits_for(packs), 0, 0};
  while (teams.across_bits + teams.along_bits < 5 && mean >> (teams.along_bits + 1) >= each) {
    ++teams.along_bits;
  }
  teams.longest = larger(kLeastChunk, 32 << teams.along_bits);
  // If the teams alone fill the card, segments of the usual length need no second launch.
  const Index lanes = outputs * teams.tiles << (teams.across_bits + teams.along_bits);
  if (lanes >= Index{multiprocessors} * 768) {
    teams.longest =
        static_cast<int>(larger<Index>(teams.longest, smaller<Index>(mean + mean / 2, 1 << 20)));
  }
  return teams;
}

// `WarpReader` serves where a whole warp adds a segment.
template <class Sum, class Reader, class WarpReader, class T>
void launch_segments(Chain& chain, const SegmentSums<T>& job, Result<T>* results) {
  const RowTerms<T>& terms = job.terms;
  const Index outputs = job.segments.size(), mean = terms.count / outputs;
  const int each =
      terms_for_each_member(terms.has_picks() && !Reader::kHasRows, kIsMeasured<Sum>, mean);
  const Teams teams =
      teams_for(mean, outputs, terms.width / Reader::kPack, each, chain.multiprocessors());
  // A long segment has over kLeastChunk terms, and only its last chunk has fewer.
  const Index capacity = terms.count / (kLeastChunk / 2);
  const Chunks<Sum> chunks{chain.take<Chunk>(capacity),
                           chain.take<unsigned>(capacity * teams.tiles),
                           chain.take<Sum>(capacity * terms.width), capacity};
  const Index lanes = teams.tiles << (teams.across_bits + teams.along_bits);  // For each output.
  const Index most_lanes = Index{chain.multiprocessors()} * kShortBlocksEach * kBlockThreads;
  const Index step = divide_up(outputs, divide_up(outputs * lanes, most_lanes));
  chain.launch(teams.along_bits == 5 ? short_segments_kernel<Sum, WarpReader, T>
                                     : short_segments_kernel<Sum, Reader, T>,
               {static_cast<int>(divide_up(step * lanes, kBlockThreads))}, job, teams,
               static_cast<int>(step), chunks, results, chain.status());
  chain.launch(long_segments_kernel<Sum, WarpReader, T>,
               chain.shape_for(capacity * teams.tiles * kWarpSize, kLongBlocksEach), job, teams,
               chunks, results, chain.status());
}

template <class Sum, bool kProduct, class T>
void add_segments(Chain& chain, const SegmentSums<T>& job, Result<T>* results) {
  const RowTerms<T>& terms = job.terms;
  const auto with = [&](auto reader) {
    launch_segments<Sum, decltype(reader), decltype(reader)>(chain, job, results);
  };
  const bool dense =
      terms.width == 1 && terms.x.row_stride == 1 && (!kProduct || terms.y.row_stride == 1);
  const auto misalignment = [](const T* first) {
    return reinterpret_cast<std::uintptr_t>(first) % sizeof(uint4);
  };
  if (dense && !terms.has_picks() &&
      (!kProduct || misalignment(terms.x.first) == misalignment(terms.y.first))) {
    return launch_segments<Sum, NumberReader<T, kProduct>, LongNumberReader<T, kProduct>>(
        chain, job, results);
  }
  if constexpr (kProduct) {
    if (dense && terms.has_picks() && !terms.picks_y && terms.picks.stride == 1) {
      return terms.picks.wide ? with(SparseReader<T, std::int64_t>{})
                              : with(SparseReader<T, std::int32_t>{});
    }
  }
  using Packs = RowReader<T, sizeof(uint4) / sizeof(Result<T>), kProduct>;
  const bool packs =
      terms.width % Packs::kPack == 0 && Packs::can_load(terms.x) && Packs::can_load(terms.y);
  packs ? with(Packs{}) : with(RowReader<T, 1, kProduct>{});
}

template <class Sum, class T>
void add_segments(Chain& chain, const SegmentSums<T>& job, Result<T>* results) {
  if (job.segments.size() == 0) return;
  job.terms.has_y ? add_segments<Sum, true>(chain, job, results)
                  : add_segments<Sum, false>(chain, job, results);
}

}  // namespace dotbench::detail::ragged
