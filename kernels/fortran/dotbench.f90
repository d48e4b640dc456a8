! The Fortran interface of libdotbench.so. Compile this file with your program (Fortran 2018).
!
! dotbench_ddot and its kin take BLAS's arguments and an optional `exact`, run on the CPU, and stop
! the program if they fail. dotbench_blas is the C function, which also reaches the GPU and returns
! a status. <dotbench/dotbench.h> describes it.
!
! So it is with dotbench_dscatter_add and its kin, and dotbench_scatter_add and its kin. The first
! take whole arrays. A term or a result is a number or a column, and indices count from 1 unless
! `base` is 0.
module dotbench
  use, intrinsic :: iso_c_binding
  implicit none
  private

  public :: dotbench_blas, dotbench_wait, dotbench_last_error
  public :: dotbench_scatter_add, dotbench_segment_sum, dotbench_spmv, dotbench_workspace_bytes
  public :: dotbench_sscatter_add, dotbench_ssegment_sum, dotbench_sspmv
  public :: dotbench_dscatter_add, dotbench_dsegment_sum, dotbench_dspmv
  public :: dotbench_sdot, dotbench_ddot
  public :: dotbench_cdotu, dotbench_cdotc, dotbench_zdotu, dotbench_zdotc
  public :: dotbench_ssum, dotbench_dsum
  public :: dotbench_sasum, dotbench_dasum, dotbench_scasum, dotbench_dzasum
  public :: dotbench_snrm2, dotbench_dnrm2, dotbench_scnrm2, dotbench_dznrm2
  public :: dotbench_isamax, dotbench_idamax, dotbench_icamax, dotbench_izamax

  integer(c_int), parameter, public :: &
    DOTBENCH_OK = 0, DOTBENCH_BAD_ARGUMENT = 1, DOTBENCH_NO_CUDA = 2, DOTBENCH_CUDA_ERROR = 3, &
    DOTBENCH_SYSTEM_ERROR = 4, &
    DOTBENCH_F16 = 1, DOTBENCH_BF16 = 2, DOTBENCH_F32 = 3, DOTBENCH_F64 = 4, DOTBENCH_C64 = 5, &
    DOTBENCH_C128 = 6, DOTBENCH_I32 = 7, DOTBENCH_I64 = 8, &
    DOTBENCH_DOT = 1, DOTBENCH_DOTC = 2, DOTBENCH_SUM = 3, DOTBENCH_ASUM = 4, DOTBENCH_NRM2 = 5, &
    DOTBENCH_IAMAX = 6, DOTBENCH_IAMIN = 7, DOTBENCH_MEAN = 8, DOTBENCH_VAR = 9, &
    DOTBENCH_COSINE = 10, DOTBENCH_SQDIST = 11, &
    DOTBENCH_CPU = 0, DOTBENCH_GPU = 1, DOTBENCH_CURRENT_GPU = -1

  type, bind(c), public :: dotbench_options
    integer(c_int) :: exact = 0
    integer(c_int) :: device = DOTBENCH_CPU
    integer(c_int) :: threads = 0
    integer(c_int) :: gpu = DOTBENCH_CURRENT_GPU
    type(c_ptr) :: stream = c_null_ptr
  end type

  type, bind(c), public :: dotbench_view
    type(c_ptr) :: first
    integer(c_int) :: type, rank
    type(c_ptr) :: shape, strides
  end type

  type, bind(c), public :: dotbench_workspace
    type(c_ptr) :: memory
    integer(c_int64_t) :: bytes
  end type

  ! What a view's shape and strides point to.
  type :: layout
    integer(c_int64_t) :: shape(2), strides(2)
  end type

  interface
    integer(c_int) function dotbench_scatter_add(x, y, index, base, results, outputs, workspace, &
                                                 options) bind(c)
      import
      type(dotbench_view), intent(in) :: x, index
      type(dotbench_view), intent(in), optional :: y
      integer(c_int), value :: base
      type(c_ptr), value :: results
      integer(c_int64_t), value :: outputs
      type(dotbench_workspace), intent(in), optional :: workspace
      type(dotbench_options), intent(in) :: options
    end function

    integer(c_int) function dotbench_segment_sum(x, y, starts, base, results, workspace, options) &
        bind(c)
      import
      type(dotbench_view), intent(in) :: x, starts
      type(dotbench_view), intent(in), optional :: y
      integer(c_int), value :: base
      type(c_ptr), value :: results
      type(dotbench_workspace), intent(in), optional :: workspace
      type(dotbench_options), intent(in) :: options
    end function

    integer(c_int) function dotbench_spmv(values, columns, starts, base, x, results, workspace, &
                                          options) bind(c)
      import
      type(dotbench_view), intent(in) :: values, columns, starts, x
      integer(c_int), value :: base
      type(c_ptr), value :: results
      type(dotbench_workspace), intent(in), optional :: workspace
      type(dotbench_options), intent(in) :: options
    end function

    integer(c_int64_t) function dotbench_workspace_bytes(terms, outputs, width) bind(c)
      import
      integer(c_int64_t), value :: terms, outputs, width
    end function

    integer(c_int) function dotbench_blas(operation, type, n, x, incx, y, incy, result, options) &
        bind(c)
      import
      integer(c_int), value :: operation, type
      integer(c_int64_t), value :: n, incx, incy
      type(c_ptr), value :: x, y, result
      type(dotbench_options), intent(in) :: options
    end function

    integer(c_int) function dotbench_wait(options) bind(c)
      import
      type(dotbench_options), intent(in) :: options
    end function

    type(c_ptr) function last_error_in_c() bind(c, name="dotbench_last_error")
      import
    end function

    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  function dotbench_last_error() result(message)
    character(:), allocatable :: message
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(last_error_in_c(), letters, [strlen(last_error_in_c())])
    allocate (character(size(letters)) :: message)
    message = transfer(letters, message)
  end function

  subroutine reduce(operation, type, n, x, incx, y, incy, result, exact)
    integer(c_int), intent(in) :: operation, type
    integer, intent(in) :: n, incx, incy
    type(*), intent(in), target :: x(*), y(*)
    type(*), intent(inout), target :: result
    logical, intent(in), optional :: exact
    type(dotbench_options) :: options
    if (present(exact)) options%exact = merge(1_c_int, 0_c_int, exact)
    if (dotbench_blas(operation, type, int(n, c_int64_t), c_loc(x), int(incx, c_int64_t), &
                      c_loc(y), int(incy, c_int64_t), c_loc(result), options) /= DOTBENCH_OK) then
      error stop "dotbench: " // dotbench_last_error()
    end if
  end subroutine

  real(c_float) function dotbench_sdot(n, x, incx, y, incy, exact) result(r)
    integer, intent(in) :: n, incx, incy
    real(c_float), intent(in) :: x(*), y(*)
    logical, intent(in), optional :: exact
    call reduce(DOTBENCH_DOT, DOTBENCH_F32, n, x, incx, y, incy, r, exact)
  end function

  real(c_double) function dotbench_ddot(n, x, incx, y, incy, exact) result(r)
    integer, intent(in) :: n, incx, incy
    real(c_double), intent(in) :: x(*), y(*)
    logical, intent(in), optional :: exact
    call reduce(DOTBENCH_DOT, DOTBENCH_F64, n, x, incx, y, incy, r, exact)
  end function

  complex(c_float_complex) function dotbench_cdotu(n, x, incx, y, incy, exact) result(r)
    integer, intent(in) :: n, incx, incy
    complex(c_float_complex), intent(in) :: x(*), y(*)
    logical, intent(in), optional :: exact
    call reduce(DOTBENCH_DOT, DOTBENCH_C64, n, x, incx, y, incy, r, exact)
  end function

  complex(c_float_complex) function dotbench_cdotc(n, x, incx, y, incy, exact) result(r)
    integer, intent(in) :: n, incx, incy
    complex(c_float_complex), intent(in) :: x(*), y(*)
    logical, intent(in), optional :: exact
    call reduce(DOTBENCH_DOTC, DOTBENCH_C64, n, x, incx, y, incy, r, exact)
  end function

  complex(c_double_complex) function dotbench_zdotu(n, x, incx, y, incy, exact) result(r)
    integer, intent(in) :: n, incx, incy
    complex(c_double_complex), intent(in) :: x(*), y(*)
    logical, intent(in), optional :: exact
    call reduce(DOTBENCH_DOT, DOTBENCH_C128, n, x, incx, y, incy, r, exact)
  end function

  complex(c_double_complex) function dotbench_zdotc(n, x, incx, y, incy, exact) result(r)
    integer, intent(in) :: n, incx, incy
    complex(c_double_complex), intent(in) :: x(*), y(*)
    logical, intent(in), optional :: exact
    call reduce(DOTBENCH_DOTC, DOTBENCH_C128, n, x, incx, y, incy, r, exact)
  end function

  real(c_float) function dotbench_ssum(n, x, incx, exact) result(r)
    integer, intent(in) :: n, incx
    real(c_float), intent(in) :: x(*)
    logical, intent(in), optional :: exact
    call reduce(DOTBENCH_SUM, DOTBENCH_F32, n, x, incx, x, incx, r, exact)
  end function

  real(c_double) function dotbench_dsum(n, x, incx, exact) result(r)
    integer, intent(in) :: n, incx
    real(c_double), intent(in) :: x(*)
    logical, intent(in), optional :: exact
    call reduce(DOTBENCH_SUM, DOTBENCH_F64, n, x, incx, x, incx, r, exact)
  end function

  real(c_float) function dotbench_sasum(n, x, incx, exact) result(r)
    integer, intent(in) :: n, incx
    real(c_float), intent(in) :: x(*)
    logical, intent(in), optional :: exact
    call reduce(DOTBENCH_ASUM, DOTBENCH_F32, n, x, incx, x, incx, r, exact)
  end function

  real(c_double) function dotbench_dasum(n, x, incx, exact) result(r)
    integer, intent(in) :: n, incx
    real(c_double), intent(in) :: x(*)
    logical, intent(in), optional :: exact
    call reduce(DOTBENCH_ASUM, DOTBENCH_F64, n, x, incx, x, incx, r, exact)
  end function

  real(c_float) function dotbench_scasum(n, x, incx, exact) result(r)
    integer, intent(in) :: n, incx
    complex(c_float_complex), intent(in) :: x(*)
    logical, intent(in), optional :: exact
    call reduce(DOTBENCH_ASUM, DOTBENCH_C64, n, x, incx, x, incx, r, exact)
  end function

  real(c_double) function dotbench_dzasum(n, x, incx, exact) result(r)
    integer, intent(in) :: n, incx
    complex(c_double_complex), intent(in) :: x(*)
    logical, intent(in), optional :: exact
    call reduce(DOTBENCH_ASUM, DOTBENCH_C128, n, x, incx, x, incx, r, exact)
  end function

  real(c_float) function dotbench_snrm2(n, x, incx, exact) result(r)
    integer, intent(in) :: n, incx
    real(c_float), intent(in) :: x(*)
    logical, intent(in), optional :: exact
    call reduce(DOTBENCH_NRM2, DOTBENCH_F32, n, x, incx, x, incx, r, exact)
  end function

  real(c_double) function dotbench_dnrm2(n, x, incx, exact) result(r)
    integer, intent(in) :: n, incx
    real(c_double), intent(in) :: x(*)
    logical, intent(in), optional :: exact
    call reduce(DOTBENCH_NRM2, DOTBENCH_F64, n, x, incx, x, incx, r, exact)
  end function

  real(c_float) function dotbench_scnrm2(n, x, incx, exact) result(r)
    integer, intent(in) :: n, incx
    complex(c_float_complex), intent(in) :: x(*)
    logical, intent(in), optional :: exact
    call reduce(DOTBENCH_NRM2, DOTBENCH_C64, n, x, incx, x, incx, r, exact)
  end function

  real(c_double) function dotbench_dznrm2(n, x, incx, exact) result(r)
    integer, intent(in) :: n, incx
    complex(c_double_complex), intent(in) :: x(*)
    logical, intent(in), optional :: exact
    call reduce(DOTBENCH_NRM2, DOTBENCH_C128, n, x, incx, x, incx, r, exact)
  end function

  integer function dotbench_isamax(n, x, incx) result(r)
    integer, intent(in) :: n, incx
    real(c_float), intent(in) :: x(*)
    integer(c_int64_t) :: position
    call reduce(DOTBENCH_IAMAX, DOTBENCH_F32, n, x, incx, x, incx, position)
    r = int(position)
  end function

  integer function dotbench_idamax(n, x, incx) result(r)
    integer, intent(in) :: n, incx
    real(c_double), intent(in) :: x(*)
    integer(c_int64_t) :: position
    call reduce(DOTBENCH_IAMAX, DOTBENCH_F64, n, x, incx, x, incx, position)
    r = int(position)
  end function

  integer function dotbench_icamax(n, x, incx) result(r)
    integer, intent(in) :: n, incx
    complex(c_float_complex), intent(in) :: x(*)
    integer(c_int64_t) :: position
    call reduce(DOTBENCH_IAMAX, DOTBENCH_C64, n, x, incx, x, incx, position)
    r = int(position)
  end function

  integer function dotbench_izamax(n, x, incx) result(r)
    integer, intent(in) :: n, incx
    complex(c_double_complex), intent(in) :: x(*)
    integer(c_int64_t) :: position
    call reduce(DOTBENCH_IAMAX, DOTBENCH_C128, n, x, incx, x, incx, position)
    r = int(position)
  end function

  ! Fortran's columns are the C interface's rows.
  type(dotbench_view) function view_of(array, type, kept) result(view)
    type(*), intent(in), contiguous, target :: array(..)
    integer(c_int), intent(in) :: type
    type(layout), intent(out), target :: kept
    integer(c_int64_t), allocatable :: lengths(:)
    if (rank(array) < 1 .or. rank(array) > 2) error stop "dotbench: arrays have 1 or 2 dimensions"
    allocate (lengths, source=shape(array, c_int64_t))
    kept = layout([lengths(rank(array)), 1_c_int64_t], 1)
    if (rank(array) == 2) kept = layout([lengths(2), lengths(1)], [lengths(1), 1_c_int64_t])
    view = dotbench_view(c_null_ptr, type, rank(array), c_loc(kept%shape), c_loc(kept%strides))
    if (size(array, kind=c_int64_t) > 0) view%first = c_loc(array)
  end function

  ! A scatter has the index, a segmented sum the starts, and a product both, with its values in y.
  subroutine add_ragged(type, x, results, y, index, starts, exact, base)
    integer(c_int), intent(in) :: type
    type(*), intent(in), contiguous, target :: x(..)
    type(*), intent(inout), contiguous, target :: results(..)
    type(*), intent(in), contiguous, target, optional :: y(..)
    integer, intent(in), contiguous, target, optional :: index(:), starts(:)
    logical, intent(in), optional :: exact
    integer, intent(in), optional :: base
    integer(c_int), parameter :: integers = merge(DOTBENCH_I64, DOTBENCH_I32, bit_size(0) == 64)
    type(layout), target :: of_x, of_results, of_y, of_index, of_starts
    type(dotbench_view) :: terms, sums
    type(dotbench_view), allocatable :: factors
    type(dotbench_options) :: options
    integer(c_int) :: first, status

    if (present(exact)) options%exact = merge(1_c_int, 0_c_int, exact)
    first = 1
    if (present(base)) first = int(base, c_int)
    terms = view_of(x, type, of_x)
    sums = view_of(results, type, of_results)
    if (present(y)) factors = view_of(y, type, of_y)
    if (of_results%shape(2) /= of_x%shape(2)) then
      error stop "dotbench: the columns of x and of the results differ in length"
    end if
    if (.not. present(starts)) then
      status = dotbench_scatter_add(terms, factors, view_of(index, integers, of_index), first, &
                                    sums%first, of_results%shape(1), options=options)
    else if (size(starts, kind=c_int64_t) /= of_results%shape(1) + 1) then
      error stop "dotbench: there must be one more start than there are results"
    else if (present(index)) then
      status = dotbench_spmv(factors, view_of(index, integers, of_index), &
                             view_of(starts, integers, of_starts), first, terms, sums%first, &
                             options=options)
    else
      status = dotbench_segment_sum(terms, factors, view_of(starts, integers, of_starts), first, &
                                    sums%first, options=options)
    end if
    if (status /= DOTBENCH_OK) error stop "dotbench: " // dotbench_last_error()
  end subroutine

  subroutine dotbench_sscatter_add(x, index, results, y, exact, base)
    real(c_float), intent(in), contiguous, target :: x(..)
    integer, intent(in), contiguous, target :: index(:)
    real(c_float), intent(out), contiguous, target :: results(..)
    real(c_float), intent(in), contiguous, target, optional :: y(..)
    logical, intent(in), optional :: exact
    integer, intent(in), optional :: base
    call add_ragged(DOTBENCH_F32, x, results, y, index=index, exact=exact, base=base)
  end subroutine

  subroutine dotbench_ssegment_sum(x, starts, results, y, exact, base)
    real(c_float), intent(in), contiguous, target :: x(..)
    integer, intent(in), contiguous, target :: starts(:)
    real(c_float), intent(out), contiguous, target :: results(..)
    real(c_float), intent(in), contiguous, target, optional :: y(..)
    logical, intent(in), optional :: exact
    integer, intent(in), optional :: base
    call add_ragged(DOTBENCH_F32, x, results, y, starts=starts, exact=exact, base=base)
  end subroutine

  subroutine dotbench_sspmv(values, columns, starts, x, results, exact, base)
    real(c_float), intent(in), contiguous, target :: values(:), x(..)
    integer, intent(in), contiguous, target :: columns(:), starts(:)
    real(c_float), intent(out), contiguous, target :: results(..)
    logical, intent(in), optional :: exact
    integer, intent(in), optional :: base
    call add_ragged(DOTBENCH_F32, x, results, values, columns, starts, exact, base)
  end subroutine

  subroutine dotbench_dscatter_add(x, index, results, y, exact, base)
    real(c_double), intent(in), contiguous, target :: x(..)
    integer, intent(in), contiguous, target :: index(:)
    real(c_double), intent(out), contiguous, target :: results(..)
    real(c_double), intent(in), contiguous, target, optional :: y(..)
    logical, intent(in), optional :: exact
    integer, intent(in), optional :: base
    call add_ragged(DOTBENCH_F64, x, results, y, index=index, exact=exact, base=base)
  end subroutine

  subroutine dotbench_dsegment_sum(x, starts, results, y, exact, base)
    real(c_double), intent(in), contiguous, target :: x(..)
    integer, intent(in), contiguous, target :: starts(:)
    real(c_double), intent(out), contiguous, target :: results(..)
    real(c_double), intent(in), contiguous, target, optional :: y(..)
    logical, intent(in), optional :: exact
    integer, intent(in), optional :: base
    call add_ragged(DOTBENCH_F64, x, results, y, starts=starts, exact=exact, base=base)
  end subroutine

  subroutine dotbench_dspmv(values, columns, starts, x, results, exact, base)
    real(c_double), intent(in), contiguous, target :: values(:), x(..)
    integer, intent(in), contiguous, target :: columns(:), starts(:)
    real(c_double), intent(out), contiguous, target :: results(..)
    logical, intent(in), optional :: exact
    integer, intent(in), optional :: base
    call add_ragged(DOTBENCH_F64, x, results, values, columns, starts, exact, base)
  end subroutine

end module
