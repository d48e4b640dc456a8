#include "cli/flags.hpp"
#include "model/names.hpp"
#include "run/result_json.hpp"

namespace dotbench::bench {
namespace {

constexpr Index kMostRounds = 10'000;
constexpr Index kMostRepeats = 100'000;

void require_json(Text text) {
  if (text == "json") return;
  throw UsageError("results are written as json, not '" + text +
                   "'. `dotbench render` makes CSV from them.");
}

void read_context(RunRequest& r, Text text) {
  for (Text pair : split(text, ',')) {
    const std::size_t equals = pair.find('=');
    if (equals == 0 || equals == std::string::npos)
      throw UsageError("'" + pair + "' is not KEY=VALUE.");
    const std::string key = pair.substr(0, equals);
    const std::string value = pair.substr(equals + 1);
    if (is_own_context_key(key))
      throw UsageError("dotbench fills in '" + key + "' itself. Choose another key.");
    if (r.context.emplace(key, value).first->second != value)
      throw UsageError("'" + key + "' is given two values. Leave one out.");
  }
}

void add_benchmark_flags(CLI::App& app, RunRequest& r) {
  start_group(app, "Google Benchmark's flags");
  add_value(app, "--benchmark_filter", "REGEX",
            "Keep the rows whose name, CASE_ID/VARIANT, matches. A leading - drops them.", r.filter,
            as_text);
  add_switch(app, "--benchmark_list_tests", "Print the rows' names, and time nothing", r.list_only);
  add_switch(app, "--build-only", "", r.build_only)->group("");
  // For Python's dotbench.bench, where each start of a framework takes seconds.
  add_switch(app, "--one-worker", "", r.choice.selection.one_worker)->group("");
  add_value(app, "--benchmark_repetitions", "N",
            "Time each row N times in each round. They share a process, unlike rounds.",
            r.repetitions, integer_from(1, kMostRepeats));
  add_single(app, "--benchmark_min_time", "0.1s|50x",
             "The wall time, or the number of samples, that a row gets", [&r](Text text) {
               const char unit = text.empty() ? ' ' : text.back();
               const std::string number =
                   text.substr(0, text.size() - (unit == 'x' || unit == 's'));
               if (unit == 'x') r.samples = parse_integer(number, 1, kMostRepeats);
               if (unit != 'x') r.sampling_time = parse_positive(number);
             });
  add_value(app, "--benchmark_out", "FILE", "The same as --out", r.benchmark_out, as_file);
  add_single(app, "--benchmark_out_format", "json", "The only format of a result file",
             require_json);
  add_single(app, "--benchmark_format", "console|json",
             "json prints the result file in place of the tables", [&r](Text text) {
               r.json_on_stdout = text != "console";
               if (r.json_on_stdout) require_json(text);
             });
  add_option(app, "--benchmark_context", "KEY=VALUE,..", "Add keys to the result file's context",
             [&r](Text text) { read_context(r, text); });
}

// A run skips such a case and says so. A check would go on without it, and pass.
void require_checkable(Text sizes) {
  for (Text size : split(sizes, ',')) {
    if (const auto excess = too_many_terms(parse_size(size)))
      throw UsageError("--size " + size + " " + *excess + ". Use a smaller size.");
  }
}

void allow_one_launch(CLI::App& app) {
  app.get_option("--launch")->each([&app](Text text) {
    if (text.find(',') != std::string::npos || app.count("--launch") > 1)
      throw UsageError(app.get_name() + " takes one --launch.");
  });
}

}  // namespace

void add_flags(CLI::App& app, RunRequest& r) {
  set_help(
      app,
      {"[FLAGS]",
       {"dotbench run --suite quick --out results.json",
        "dotbench run --size 1e6,2^24 --type f32 --variant tuned,cublas",
        "dotbench run --kernel my_dot.cu --size 2^20", "dotbench run --x x.npy --y y.npy"},
       {"--suite", "--out", "--size", "--type", "--stride", "--variant", "--kernel", "--device"},
       {"A flag whose value ends in .. takes a list, with commas or by repeating the "
        "flag. With --suite, a flag keeps the cases that match it, or changes them all "
        "if none does. Without --suite, flags for the size, the layout or the data "
        "describe cases of their own.",
        "Exit status: 0 all is well, 1 a wrong result, a crash or a hang, 2 the call "
        "cannot be used."}});
  CaseChoice& choice = r.choice;
  add_value(app, "--suite", "NAME",
            "A set of cases, such as quick or default. `dotbench list` describes them all.",
            choice.suite, [](Text text) { return &find_suite(text); });
  add_value(app, "--out", "FILE",
            "Save the results as JSON, for `dotbench render` and `dotbench compare`", r.out,
            as_file);
  add_option(app, "--kernel", "FILE",
             "Also time your own kernels, from a .cu, .cpp or .py file. It may be repeated.",
             append_to(choice.selection.kernel_files));
  add_case_flags(app, choice.selection);
  start_group(app, "Cases");
  add_list(app, "--batch", "N,..", "The number of rows of a batched dot", choice.batches,
           parse_size);
  add_list(app, "--condition", "C,..",
           "How badly ill_conditioned data cancels, as 2 * sum|xy| / |result| (default: 1e8)",
           choice.conditions, parse_positive);
  add_list(app, "--index-order", "ORDER,..",
           "The order of generated indices: ascending, random, or skewed, which gives index j a "
           "share of about 1 / (j + 1)",
           choice.index_orders, parse_index_order);
  add_list(app, "--lengths", "KIND,..", "The lengths of generated ranges: equal or skewed",
           choice.lengths, parse_lengths);
  add_switch(app, "--with-y", "Generate a y too, where it is optional", choice.with_y);
  add_list(app, "--timing", "MODE,..",
           "call times one call at a time (the default), stream many calls back to back, and graph "
           "many calls from a CUDA graph",
           choice.timings, parse_timing);
  start_group(app, "Limits");
  add_value(app, "--rounds", "N",
            "How many times every row is timed, each in a new process (default: the suite's)",
            r.rounds, integer_from(1, kMostRounds));
  add_value(app, "--budget", "SECONDS",
            "Skip a variant where one call would take longer. By default, slow variants are "
            "skipped on long inputs unless you name both the variant and the size.",
            r.budget, parse_positive);
  add_value(app, "--timeout", "SECONDS",
            "A call counts as hung this long after 20 times its expected time (default: 10)",
            r.timeout, parse_positive);
  add_variant_flags(app, choice.selection);
  start_group(app, "More output");
  add_switch(app, "--all-rows",
             "Show every variant, which a sweep and a run of over 50 tables do not", r.every_row);
  add_switch(app, "--profile",
             "After the timing, collect Nsight Compute's counters for each GPU variant", r.profile);
  add_input_flags(app, choice.input, &choice.shapes);
  add_benchmark_flags(app, r);
}

void add_flags(CLI::App& app, CheckRequest& r) {
  set_help(app, {"[FLAGS]",
                 {"dotbench check --kernel my_dot.cu",
                  "dotbench check --variant tuned --thorough --sanitize",
                  "dotbench check --cases cases.json --out checked.json"},
                 {"--kernel", "--variant", "--shape", "--thorough", "--sanitize", "--out"},
                 {"--op and --type choose among the built-in cases. --size, --stride, --data and "
                  "--seed replace their values.",
                  "Exit status: 0 all passed, 1 a wrong result, a crash or a hang, 2 the call "
                  "cannot be used or nothing was checked."}});
  add_option(app, "--kernel", "FILE",
             "Check your own kernels, from a .cu, .cpp or .py file. Only they are checked, unless "
             "--variant is given. It may be repeated.",
             append_to(r.selection.kernel_files));
  add_switch(app, "--thorough",
             "Try every length to 2,100, every misalignment, larger matrices and more repeats",
             r.thorough);
  add_switch(app, "--sanitize",
             "Also run the GPU variants under compute-sanitizer, to find races and stray accesses",
             r.sanitize);
  add_value(app, "--out", "FILE", "Save every case's result as JSON", r.out, as_file);
  add_case_flags(app, r.selection);
  app.get_option("--size")->each(require_checkable);
  app.get_option("--cache")->group("");  // Known only so that its refusal can say why.
  start_group(app, "Cases");
  add_option(app, "--only", "PATTERN",
             "Only the cases of this name, such as 'dot/f32/*'. It may be repeated.",
             append_to(r.only));
  add_option(app, "--cases", "FILE",
             "Run the cases of this JSON file in place of the built-in ones. It may be repeated.",
             append_to(r.case_files));
  app.get_option("--cases")->excludes("--stride", "--data");
  add_list(app, "--shape", "8x4096,..",
           "Try these shapes in place of the built-in cases. A row-wise kernel reduces the last "
           "dimension, and any other kernel all the elements.",
           r.shapes, parse_shape);
  app.get_option("--shape")->excludes("--cases", "--stride");
  add_value(app, "--ddof", "K", help_for_ddof(), r.selection.ddof, integer_from(0, kMostElements));
  add_value(app, "--axis", "K,..", "The dimensions of --shape to reduce, from 0 or back from -1",
            r.axes, parse_axes);
  app.get_option("--axis")->needs("--shape");
  add_eps_flag(app, r.selection.eps);
  add_pattern_flags(app, r.input);
  app.get_option("--cases")->excludes("--index", "--starts", "--matrix");
  start_group(app, "Limits");
  add_value(app, "--timeout", "SECONDS",
            "A call counts as hung after this long (default: 20), plus 2 microseconds a term",
            r.timeout, parse_positive);
  add_value(app, "--budget", "SECONDS",
            "Leave out a long vector that would take a variant longer than this (default: 1; for "
            "the built-in GPU variants 0.1, unless --thorough or --kernel is given)",
            r.budget, parse_positive);
  add_variant_flags(app, r.selection);
  // What --sanitize starts: few cases, with no guard zones.
  add_switch(app, "--in-sanitizer", "", r.in_sanitizer)->group("");
}

void add_flags(CLI::App& app, ExplainRequest& r) {
  set_help(app, {"X [Y] [FLAGS]",
                 {"dotbench explain x.npy y.npy --got 1.25",
                  "dotbench explain table.csv --type f32 --op sum --axis 0 --got sums.txt"},
                 {"X", "Y", "--got", "--op", "--type", "--out"},
                 {"Exit status: 0 all is well, 1 your value is a mistake or unexplained, or a "
                  "variant failed, 2 the call cannot be used."}});
  add_option(app, "X", "FILE[:NAME]",
             "The file that holds x: .npy, .npz, .safetensors, CSV, JSON, other text or raw "
             "binary. FILE:NAME chooses one of its arrays.",
             append_to(r.files));
  add_option(app, "Y", "FILE[:NAME]",
             "The file that holds y (default: the second column of X, or X itself)",
             append_to(r.files));
  add_option(app, "--got", "VALUES|FILE",
             "The result that you got, with every digit that you have: a matrix row by row, a "
             "complex number as 1+2j. Repeat it to judge several results.",
             append_to(r.got));
  add_value(app, "--op", "OP",
            "The operation: " + listed(all_ops(), "or") + " (default: " + name_of(kDefaultOp) + ")",
            r.op, parse_op);
  add_value(app, "--type", "TYPE",
            "The type that your program used: " + listed_types() +
                " (default: the file's own, or f64 for text)",
            r.type, parse_type);
  add_value(app, "--out", "FILE", "Also save the findings as JSON", r.out, as_file);
  add_input_flags(app, r.input);
  app.get_option("--x")->description("The same as X");
  app.get_option("--y")->description("The same as Y");
  add_variant_flags(app, r.selection);
  app.get_option("--launch")
      ->description("Also simulate this launch, such as 300x256, and look for its mistakes");
  allow_one_launch(app);
  add_value(app, "--tree", "FILE",
            "Also add the data in the order that `dotbench reveal --out` saved in this file",
            r.tree_file, as_file);
  add_value(app, "--budget", "SECONDS",
            "Skip a variant that would take longer than this (default: 2)", r.budget,
            parse_positive);
}

void add_flags(CLI::App& app, TuneRequest& r) {
  set_help(app, {"[FLAGS]",
                 {"dotbench tune --out kernels/include/dotbench/core/launch_table.inc"},
                 {"--out", "--device"},
                 {"Build again afterwards, so that the library uses the new table."}});
  add_value(app, "--out", "FILE", "Where the table goes (default: standard output)", r.out,
            as_file);
  add_value(app, "--device", "INDEX|UUID", "The GPU (default: the first)", r.gpu, as_text);
}

void add_flags(CLI::App& app, RevealRequest& r) {
  set_help(app, {"--size N [FLAGS]",
                 {"dotbench reveal --variant cublas --size 1000 --out cublas.json",
                  "dotbench reveal --kernel my_dot.cu --size 1000",
                  "dotbench reveal --variant cublas,tuned --size 1000"},
                 {"--variant", "--kernel", "--size", "--op", "--type", "--out"},
                 {}});
  add_variant_flags(app, r.selection);
  app.get_option("--variant")->description("The variant, or two whose orders are compared");
  add_option(app, "--kernel", "FILE", "Your own kernels, from a .cu, .cpp or .py file",
             append_to(r.selection.kernel_files));
  add_value(app, "--size", "N", "The length, from 3 to 2^18. An order holds for one length.",
            r.size, parse_size);
  add_value(app, "--op", "dot|sum", "What the kernel computes (default: dot)", r.op, parse_op);
  add_value(app, "--type", "f32|f64", "The elements' type (default: f32)", r.type, parse_type);
  add_value(app, "--out", "FILE",
            "Save the order, for `dotbench explain --tree` and `dotbench render`", r.out, as_file);
  start_group(app, "The proof");
  add_value(app, "--seed", "N", "The seed of the inputs that prove the order (default: 1)",
            r.selection.seed, integer_from(0, INT64_MAX));
}

}  // namespace dotbench::bench
