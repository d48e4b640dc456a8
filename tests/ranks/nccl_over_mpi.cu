// Stands in for NCCL, which refuses two ranks on one card, so that the merge of several ranks'
// messages can be tested there. It takes the first ranks of MPI_COMM_WORLD, and waits in each call.
#include <mpi.h>
#include <nccl.h>

#include <cstdint>
#include <vector>

#include "dotbench/gpu/error.cuh"

struct ncclComm {
  MPI_Comm mpi;
};

namespace {

void copy(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
  DOTBENCH_CUDA(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
  DOTBENCH_CUDA(cudaStreamSynchronize(stream));
}

}  // namespace

const char* ncclGetErrorString(ncclResult_t /*status*/) { return "refused by NCCL's stand-in"; }

ncclResult_t ncclGetUniqueId(ncclUniqueId* /*id*/) { return ncclSuccess; }

ncclResult_t ncclCommInitRank(ncclComm_t* comm, int ranks, ncclUniqueId /*id*/, int /*rank*/) {
  MPI_Group all = MPI_GROUP_NULL, first = MPI_GROUP_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &all);
  int range[1][3] = {{0, ranks - 1, 1}};
  MPI_Group_range_incl(all, 1, range, &first);
  *comm = new ncclComm;
  MPI_Comm_create_group(MPI_COMM_WORLD, first, 0, &(*comm)->mpi);
  MPI_Group_free(&first);
  MPI_Group_free(&all);
  return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  MPI_Comm_free(&comm->mpi);
  delete comm;
  return ncclSuccess;
}

ncclResult_t ncclCommCount(const ncclComm_t comm, int* ranks) {
  MPI_Comm_size(comm->mpi, ranks);
  return ncclSuccess;
}

ncclResult_t ncclCommUserRank(const ncclComm_t comm, int* rank) {
  MPI_Comm_rank(comm->mpi, rank);
  return ncclSuccess;
}

ncclResult_t ncclAllGather(const void* from, void* to, std::size_t count, ncclDataType_t type,
                           ncclComm_t comm, cudaStream_t stream) {
  if (type != ncclChar) return ncclInvalidArgument;
  int ranks = 0;
  ncclCommCount(comm, &ranks);
  std::vector<char> mine(count), all(count * ranks);
  copy(mine.data(), from, count, stream);
  MPI_Allgather(mine.data(), count, MPI_BYTE, all.data(), count, MPI_BYTE, comm->mpi);
  copy(to, all.data(), all.size(), stream);
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* from, void* to, std::size_t count, ncclDataType_t type,
                           ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  if (type != ncclInt64 || op != ncclSum) return ncclInvalidArgument;
  std::vector<std::int64_t> words(count);
  copy(words.data(), from, 8 * count, stream);
  MPI_Allreduce(MPI_IN_PLACE, words.data(), count, MPI_INT64_T, MPI_SUM, comm->mpi);
  copy(to, words.data(), 8 * count, stream);
  return ncclSuccess;
}
