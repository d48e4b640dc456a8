# Chooses the GPU architectures to compile for.

# The compute capabilities of the visible GPUs, as 90 for 9.0. Empty without a driver.
function(dotbench_visible_gpus result)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE listing RESULT_VARIABLE status ERROR_QUIET TIMEOUT 30)
  set(gpus "")
  if(status EQUAL 0)
    string(REGEX MATCHALL "[0-9]+\\.[0-9]" gpus "${listing}")
    list(TRANSFORM gpus REPLACE "\\." "")
    list(REMOVE_DUPLICATES gpus)
    list(SORT gpus COMPARE NATURAL)
  endif()
  set(${result} "${gpus}" PARENT_SCOPE)
endfunction()

# A value for CMAKE_CUDA_ARCHITECTURES that covers every visible GPU that `nvcc` supports.
function(dotbench_choose_architectures nvcc result)
  execute_process(COMMAND "${nvcc}" --list-gpu-code OUTPUT_VARIABLE listing
    COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[0-9]+" supported "${listing}")
  list(SORT supported COMPARE NATURAL)
  list(GET supported 0 oldest)

  dotbench_visible_gpus(gpus)
  set(chosen "")
  foreach(gpu IN LISTS gpus)
    if(gpu IN_LIST supported)
      list(APPEND chosen ${gpu})
    elseif(gpu GREATER oldest)
      # A card that is newer than the toolkit compiles the closest PTX when the program starts.
      foreach(known IN LISTS supported)
        if(known LESS gpu)
          set(closest ${known})
        endif()
      endforeach()
      list(APPEND chosen ${closest}-virtual)
    else()
      message(NOTICE "dotbench: this CUDA toolkit no longer supports the sm_${gpu} GPU in this "
        "machine: it starts at sm_${oldest}. Install an older toolkit to use that card.")
    endif()
  endforeach()

  if(NOT chosen)
    # Hopper's machine code, and PTX that any card from Turing on can compile.
    set(chosen 75-virtual 90)
  endif()
  list(REMOVE_DUPLICATES chosen)
  set(${result} "${chosen}" PARENT_SCOPE)
endfunction()
