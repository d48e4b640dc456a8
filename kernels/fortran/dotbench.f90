! The Fortran interface of libdotbench.so. Compile this file with your program (Fortran 2018).
!
! dotbench_ddot and its kin take BLAS's arguments and an optional `exact`, run on the CPU, and stop
! the program if they fail. dotbench_blas is the C function, which also reaches the GPU and returns
! a status. <dotbench/dotbench.h> describes it.
module dotbench
  use, intrinsic :: iso_c_binding
  implicit none
  private

  public :: dotbench_blas, dotbench_wait, dotbench_last_error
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
    DOTBENCH_C128 = 6, &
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

  interface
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

end module
