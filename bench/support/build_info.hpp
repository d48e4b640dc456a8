#pragma once

// What this program was built from and with. The build generates the definitions.
namespace dotbench::build_info {

extern const char* const version;
// The git commit, with "-dirty" appended if tracked files differ from it, or "unknown".
extern const char* const commit;

extern const char* const compiler;  // such as "GNU 12.2.0"
extern const char* const compiler_path;
extern const char* const flags;

// These are empty in a build without CUDA.
extern const char* const cuda_compiler;  // such as "NVIDIA 13.0.88"
extern const char* const cuda_compiler_path;
extern const char* const cuda_architectures;  // in CMake's spelling, such as "75-virtual;90"

}  // namespace dotbench::build_info
