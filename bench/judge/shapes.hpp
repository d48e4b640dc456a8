// The sizes at which real kernels change their path.
#pragma once

#include <vector>

#include "dotbench/core/portability.hpp"

namespace dotbench::bench {

// Between any two powers of two there is an odd one and an even one, since a path that is chosen by
// the width may lose a tail of either kind. The others are the widths and vocabularies of models.
inline const std::vector<Index> kWidths = {
    1,     2,     3,     4,     7,     8,     10,    13,    16,    17,    22,     27,
    32,    33,    42,    55,    64,    65,    82,    96,    111,   128,   129,    162,
    223,   256,   257,   322,   384,   447,   512,   513,   642,   768,   895,    1000,
    1024,  1025,  1282,  1536,  1791,  2048,  2049,  2560,  2562,  3072,  3583,   3584,
    4096,  4097,  5120,  5122,  6144,  7167,  7168,  8192,  8193,  11008, 12288,  13826,
    14336, 16384, 16387, 28672, 32000, 32768, 32770, 50257, 65536, 65539, 128256, 131075};

struct RowsOfWidths {
  Index rows;
  std::vector<Index> widths;
};

// Past the multiprocessors of common GPUs (108, 132, 148) and twice and four times that, a block's
// threads, the usual fixed grids, and the 65,535 of gridDim.y. More rows are shorter, to save time.
inline const std::vector<RowsOfWidths> kRowCounts = {
    {8, {5, 4096}},   {17, {33, 8195}}, {64, {7, 512}}, {109, {130}},  {132, {64}},
    {133, {9, 2048}}, {149, {259}},     {265, {1027}},  {529, {36}},   {1024, {32}},
    {1025, {3, 260}}, {2053, {5}},      {4096, {8}},    {4099, {129}}, {8195, {12}},
    {16387, {3}},     {70001, {5}}};

// Many rows that are also long.
inline const std::vector<RowsOfWidths> kLargeMatrices = {{3, {151936, 262144, 1048579}},
                                                         {67, {131072}},
                                                         {267, {32771}},
                                                         {1027, {8192}},
                                                         {4101, {4096}},
                                                         {16389, {1027}},
                                                         {65536, {128}},
                                                         {70003, {257}},
                                                         {1048579, {4}}};

// Each is compared with its first few rows alone, so a change of path anywhere below it shows.
inline const std::vector<RowsOfWidths> kLargeBatches = {
    {140, {65540}}, {300, {16400}}, {2100, {1030}}, {8300, {260}}, {70001, {40}}};

}  // namespace dotbench::bench
