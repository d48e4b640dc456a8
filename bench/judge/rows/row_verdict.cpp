// The device judges every output where it lies, and only a few rows come to the host, to say what
// is wrong with them.
#include <algorithm>

#include "judge/rows/row_operation.hpp"

namespace dotbench::bench {
namespace {

constexpr Index kShownEntries = 16;
constexpr Index kMostExaminedElements = Index{1} << 21;

Values shown_part(const Values& row, Index first) {
  return {row.begin() + first,
          row.begin() + std::min(first + kShownEntries, static_cast<Index>(row.size()))};
}

Values edited_row(const ResultOnDevice& on_device, Side side, Index row) {
  Values values = row_of(on_device.problem, side, row);
  const auto length = static_cast<Index>(values.size());
  for (const Edit& edit : on_device.edits) {
    if (edit.side == side && (side == Side::y || edit.position / length == row))
      values[edit.position % length] = edit.value.re;
  }
  return values;
}

}  // namespace

Verdict RowOperation::judge_on_device(const ResultOnDevice& on_device, const ErrorModel& model,
                                      bool measures_errors) const {
  const Call& call = on_device.call;
  const Layout& x = call.x.layout;
  const RowResult result{formula(on_device.problem),
                         precision(on_device.problem, model),
                         x.shape[0],
                         x.shape[1],
                         call.type,
                         call.x.data,
                         x.strides[0],
                         x.strides[1],
                         call.y.data,
                         call.y.layout.strides[1],
                         type_of(model.result),
                         on_device.values};
  const auto fetch_row = [&](Index row) {
    return JudgedRow(result.formula, result.precision, row, edited_row(on_device, Side::x, row),
                     edited_row(on_device, Side::y, row),
                     on_device.fetch(row * result.length, result.length));
  };
  if (result.rows == 0) return {};
  const WorstRow worst = on_device.find_worst_row(result);
  if (!worst.is_wrong() && !measures_errors) return {};

  std::vector<JudgedRow> rows = {fetch_row(worst.row())};
  if (!worst.is_wrong()) {
    const JudgedRow& row = rows[0];
    const double size = std::fabs(row.exact[row.worst]);
    const double relative =
        row.ulps == 0 ? 0 : std::fabs(row.values[row.worst] - row.exact[row.worst]) / size;
    const JudgedRow first = fetch_row(0);
    Values exact = shown_part(first.exact, 0);
    for (double& entry : exact) entry = round_to(type_of(natural_scalar(call.type)), entry);
    return {Kind::right,
            "",
            shown_part(first.values, 0),
            exact,
            {row.ulps, relative, kNotMeasured, row.bound, row.bound / size}};
  }
  // Its neighbours are of the other kinds, and tell apart the mistakes that fit one row.
  const Index count =
      std::min({MarkedRows::kKinds, result.rows, kMostExaminedElements / result.length});
  for (Index i = 1; i < count; ++i) rows.push_back(fetch_row((worst.row() + i) % result.rows));
  const JudgedRow& row = rows[0];
  Verdict verdict{Kind::wrong_value, "returned " + row.describe_worst(),
                  shown_part(row.values, row.worst), shown_part(row.exact, row.worst)};
  for (double& entry : verdict.exact) entry = round_to(type_of(natural_scalar(call.type)), entry);
  const std::vector<RowCause> causes = find_row_causes(*this, rows);
  verdict.cause = causes.empty() ? describe_fault(row) : causes[0].mistake.words;
  return verdict;
}

}  // namespace dotbench::bench
