! Calls each function of the module. Any argument asks for a call that fails.
program consumer
  use, intrinsic :: iso_c_binding
  use dotbench
  implicit none
  real(c_double), target :: d(3) = [1d30, 6d0, -1d30], a(2, 2) = reshape([1, 3, 2, -4], [2, 2])
  real(c_float) :: s(2) = [3, -4]
  complex(c_float_complex) :: c(2) = [(1, 2), (2, -4)]
  complex(c_double_complex) :: z(2) = [(1, 2), (2, -4)]
  real(c_double), target :: total
  real(c_double) :: sums(2), columns(2, 3)
  real(c_float) :: singles(2)

  if (command_argument_count() > 0) print *, dotbench_ddot(huge(1), d, huge(1), d, 1)

  call expect(dotbench_sdot(2, s, 1, s, -1) == -24)
  call expect(dotbench_ddot(2, a(2, 1), 2, a(1, 1), 2) == -5)
  call expect(dotbench_ddot(3, d, 1, [1d0], 0, exact=.true.) == 6)
  call expect(dotbench_cdotu(2, c, 1, c, 1) == (-15, -12) .and. dotbench_cdotc(2, c, 1, c, 1) == 25)
  call expect(dotbench_zdotu(2, z, 1, z, 1) == (-15, -12) .and. dotbench_zdotc(2, z, 1, z, 1) == 25)
  call expect(dotbench_ssum(2, s, 1) == -1 .and. dotbench_dsum(size(a), a, 1) == 2)
  call expect(dotbench_sasum(2, s, 1) == 7 .and. dotbench_dasum(4, a, 1) == 10)
  call expect(dotbench_scasum(2, c, 1) == 9 .and. dotbench_dzasum(2, z, 1) == 9)
  call expect(dotbench_snrm2(2, s, 1) == 5 .and. dotbench_dnrm2(2, a(2, :), 1) == 5)
  call expect(dotbench_scnrm2(2, c, 1) == 5 .and. dotbench_dznrm2(2, z, 1, exact=.true.) == 5)
  call expect(dotbench_isamax(2, s, 1) == 2 .and. dotbench_idamax(3, a, 1) == 2)
  call expect(dotbench_icamax(2, c, 1) == 2 .and. dotbench_izamax(0, z, 1) == 0)

  call dotbench_dscatter_add(d, [2, 2, 2], sums, exact=.true.)
  call expect(all(sums == [0, 6]))
  call dotbench_dscatter_add(a, [2, 0], columns, y=a, base=0)
  call expect(all(columns == reshape([4, 16, 0, 0, 1, 9], [2, 3])))
  call dotbench_dsegment_sum(d(3:1:-1), [1, 4, 4], sums, exact=.true.)
  call expect(all(sums == [6, 0]))
  call dotbench_dspmv(d, [1, 2, 1], [1, 1, 4], a(2, :), sums, exact=.true.)
  call expect(all(sums == [0, -24]))
  call dotbench_sscatter_add(s, [2, 1], singles)
  call expect(all(singles == [-4, 3]))
  call dotbench_ssegment_sum(s, [1, 1, 3], singles, y=s)
  call expect(all(singles == [0, 25]))
  call dotbench_sspmv(s, [2, 2], [1, 2, 3], s, singles)
  call expect(all(singles == [-12, 16]))
  call expect(dotbench_workspace_bytes(9_c_int64_t, 1_c_int64_t, 1_c_int64_t) > 0)

  call expect(sum_into(c_null_ptr) == DOTBENCH_BAD_ARGUMENT)
  call expect(dotbench_last_error() == "the result has a null address")
  call expect(sum_into(c_loc(total)) == DOTBENCH_OK)
  call expect(dotbench_wait(dotbench_options()) == DOTBENCH_OK)
  print "(i0)", nint(total)

contains

  integer function sum_into(address)
    type(c_ptr), intent(in) :: address
    sum_into = dotbench_blas(DOTBENCH_SUM, DOTBENCH_F64, 3_c_int64_t, c_loc(d), 1_c_int64_t, &
                             c_null_ptr, 0_c_int64_t, address, dotbench_options(exact=1))
  end function

  subroutine expect(holds)
    logical, intent(in) :: holds
    integer, save :: count = 0
    count = count + 1
    if (holds) return
    print "(a, i0)", "failed: check ", count
    error stop
  end subroutine

end program
