// Correctly rounded dots, sums and norms of vectors that are spread over MPI ranks. Every call is
// collective, and gives every rank the same bits however the vector is cut. For shards on a GPU,
// include dotbench/ranks.cuh too: MPI itself sees only host memory. Shards on the CPU are read by
// OpenMP's threads, so start MPI with MPI_THREAD_FUNNELED or more.
#pragma once

#include <mpi.h>

#include <climits>
#include <string>
#include <vector>

#include "dotbench/ranks.hpp"

namespace dotbench {
namespace detail {

// MPI returns an error only if the communicator's handler lets it.
inline void check_mpi(int status, const char* call) {
  if (status == MPI_SUCCESS) return;
  char cause[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  MPI_Error_string(status, cause, &length);
  throw CommunicationError(std::string(call) + ": " + cause);
}

inline int mpi_count(std::size_t count) {
  if (count > INT_MAX) throw std::length_error("too many sums for one MPI message");
  return static_cast<int>(count);
}

// After a plain MPI_Init, MPI may assume that the process has one thread. 0 is OpenMP's default.
inline int threads_beside_mpi() {
  int level = MPI_THREAD_SINGLE;
  check_mpi(MPI_Query_thread(&level), "MPI_Query_thread");
  return level == MPI_THREAD_SINGLE ? 1 : 0;
}

// How MPI carries and merges a ShortSum. Made at the first use, and freed by MPI_Finalize.
template <class Real>
class MpiMerge {
 public:
  static const MpiMerge& get() {
    static MpiMerge only;
    return only;
  }

  MPI_Datatype type{};
  MPI_Op op{};

 private:
  using Sum = ShortSum<Real>;

  MpiMerge() {
    check_mpi(MPI_Type_contiguous(sizeof(Sum) / 8, MPI_INT64_T, &type), "MPI_Type_contiguous");
    check_mpi(MPI_Type_commit(&type), "MPI_Type_commit");
    check_mpi(MPI_Op_create(merge, /*commute=*/1, &op), "MPI_Op_create");
    int key = 0;
    check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, release, &key, nullptr),
              "MPI_Comm_create_keyval");
    check_mpi(MPI_Comm_set_attr(MPI_COMM_SELF, key, this), "MPI_Comm_set_attr");
    check_mpi(MPI_Comm_free_keyval(&key), "MPI_Comm_free_keyval");
  }

  static void merge(void* from, void* into, int* count, MPI_Datatype* /*type*/) {
    for (int i = 0; i < *count; ++i) static_cast<Sum*>(into)[i].merge(static_cast<Sum*>(from)[i]);
  }

  static int release(MPI_Comm /*comm*/, int /*key*/, void* self, void* /*state*/) {
    const int status = MPI_Op_free(&static_cast<MpiMerge*>(self)->op);
    return status == MPI_SUCCESS ? MPI_Type_free(&static_cast<MpiMerge*>(self)->type) : status;
  }
};

template <class Real>
std::vector<Real> results_over(MPI_Comm comm, const Message<Real>& merged) {
  return merged.results([comm](void* words, std::size_t count) {
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, words, mpi_count(count), MPI_INT64_T, MPI_SUM, comm),
              "MPI_Allreduce");
  });
}

}  // namespace detail

namespace mpi {

// The results of the sums in `local`, in the order in which they were added.
template <class Real>
std::vector<Real> exact_sums(LocalSums<Real>& local, MPI_Comm comm) {
  const auto& merge = detail::MpiMerge<Real>::get();
  detail::Message<Real> message = detail::LocalSumsAccess::take(local);
  detail::check_mpi(
      MPI_Allreduce(MPI_IN_PLACE, message.sums.data(), detail::mpi_count(message.sums.size()),
                    merge.type, merge.op, comm),
      "MPI_Allreduce");
  return detail::results_over(comm, message);
}

// exact_sums in two halves. The constructor starts the message, and finish() ends it. Until then
// `local` must live and the shards must stay unchanged.
template <class Real>
class PendingSums {
 public:
  PendingSums(LocalSums<Real>& local, MPI_Comm comm)
      : comm_(comm), message_(detail::LocalSumsAccess::take(local)) {
    const auto& merge = detail::MpiMerge<Real>::get();
    detail::check_mpi(
        MPI_Iallreduce(MPI_IN_PLACE, message_.sums.data(), detail::mpi_count(message_.sums.size()),
                       merge.type, merge.op, comm, &request_),
        "MPI_Iallreduce");
  }
  PendingSums(const PendingSums&) = delete;
  PendingSums& operator=(const PendingSums&) = delete;

  // MPI may still be writing to the message. A destructor has nobody to tell of an error.
  ~PendingSums() {
    if (request_ != MPI_REQUEST_NULL) MPI_Wait(&request_, MPI_STATUS_IGNORE);
  }

  // A blocking collective, since it may need a second message.
  std::vector<Real> finish() {
    detail::check_mpi(MPI_Wait(&request_, MPI_STATUS_IGNORE), "MPI_Wait");
    return detail::results_over(comm_, message_);
  }

 private:
  MPI_Comm comm_;
  detail::Message<Real> message_;
  MPI_Request request_ = MPI_REQUEST_NULL;
};

// One sum in one call. For a shard on a GPU, pass an empty gpu::LocalSums.
template <class T, class Local = cpu::LocalSums<Result<T>>>
Result<T> exact_dot(const View<T>& x, const View<T>& y, MPI_Comm comm,
                    Local&& local = Local(detail::threads_beside_mpi())) {
  local.dot(x, y);
  return detail::only_result(exact_sums(local, comm));
}

template <class T, class Local = cpu::LocalSums<Result<T>>>
Result<T> exact_sum(const View<T>& x, MPI_Comm comm,
                    Local&& local = Local(detail::threads_beside_mpi())) {
  local.sum(x);
  return detail::only_result(exact_sums(local, comm));
}

template <class T, class Local = cpu::LocalSums<Result<T>>>
Result<T> exact_nrm2(const View<T>& x, MPI_Comm comm,
                     Local&& local = Local(detail::threads_beside_mpi())) {
  local.nrm2(x);
  return detail::only_result(exact_sums(local, comm));
}

}  // namespace mpi
}  // namespace dotbench
