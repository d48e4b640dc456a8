# The scripts build only the parts that have been used, and name them in DOTBENCH_PARTS:
#
#   cpu/dot/f32   the library's kernels for one device, operation and type
#   cpu, gpu      all of them for that device
#   with, python  the libraries of `dotbench with`, and the Python package
#
# CUDA is left out unless some part is the GPU's. The list is not cached, so that a folder which is
# configured without it builds everything.

if(DEFINED CACHE{DOTBENCH_PARTS})
  set(parts "${DOTBENCH_PARTS}")
  unset(DOTBENCH_PARTS CACHE)
  set(DOTBENCH_PARTS "${parts}")
else()
  set(DOTBENCH_PARTS cpu gpu with python)
endif()

# Adds the target dotbench_parts, which builds them.
function(dotbench_add_parts_target)
  add_custom_target(dotbench_parts)
  add_dependencies(dotbench_parts dotbench)
  if("with" IN_LIST DOTBENCH_PARTS AND TARGET dotbench_preload)
    add_dependencies(dotbench_parts dotbench_preload)
  endif()
  if("python" IN_LIST DOTBENCH_PARTS AND TARGET dotbench_python)
    add_dependencies(dotbench_parts dotbench_python)
  endif()
endfunction()
