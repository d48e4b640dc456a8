// Reads the graph that a stream is being captured into. Where CUDA 12 cannot list an edge that is
// not a plain one, the list is empty.
#pragma once

#include <vector>

#include "dotbench/gpu/error.cuh"

namespace dotbench::c {

using Nodes = std::vector<cudaGraphNode_t>;

// Whether a query gave its list.
inline bool is_listed(cudaError_t query) {
#if CUDART_VERSION >= 12030
  if (query == cudaErrorLossyQuery) {
    cudaGetLastError();
    return false;
  }
#endif
  DOTBENCH_CUDA(query);
  return true;
}

// The nodes that the stream's next work will follow.
inline Nodes last_nodes_of(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  const cudaGraphNode_t* nodes = nullptr;
  std::size_t count = 0;
#if CUDART_VERSION >= 13000
  const cudaGraphEdgeData* edges = nullptr;
  const auto query =
      cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &nodes, &edges, &count);
#else
  const auto query = cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &nodes, &count);
#endif
  return is_listed(query) ? Nodes(nodes, nodes + count) : Nodes();
}

inline Nodes dependencies_of(cudaGraphNode_t node) {
  Nodes nodes;
  std::size_t count = 0;
  const auto query = [&] {
    cudaGraphNode_t* const into = nodes.empty() ? nullptr : nodes.data();
#if CUDART_VERSION >= 13000
    std::vector<cudaGraphEdgeData> edges(count);
    return cudaGraphNodeGetDependencies(node, into, into ? edges.data() : nullptr, &count);
#else
    return cudaGraphNodeGetDependencies(node, into, &count);
#endif
  };
  if (!is_listed(query()) || count == 0) return {};
  nodes.resize(count);
  return is_listed(query()) ? nodes : Nodes();
}

}  // namespace dotbench::c
