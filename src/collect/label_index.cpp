#include "collect/label_index.h"

#include <algorithm>

#include "store/integer_table.h"

namespace warpglass::collect {

LabelIndex::LabelIndex(SpoolSurvey& survey, NameCatalog& catalog) : survey_(survey) {
  std::vector<Record>& records = survey.rare[wire::RecordType::label];
  // Threads may take turns at one queue.
  std::ranges::stable_sort(records, {},
                           [](Record each) { return each.as<wire::LabelRecord>().submit_ns; });
  for (const Record record : records) {
    const auto& label = record.as<wire::LabelRecord>();
    if (!survey.is_sound({label.submit_ns, label.submit_ns})) continue;
    const auto known = places_.find(label.parent);
    const auto parent = known != places_.end() ? std::optional(known->second) : std::nullopt;
    const store::Id name =
        catalog.range_name(parent ? std::optional(labels_[*parent].row.name) : std::nullopt, "",
                           text_of(survey.names, label.name));
    places_[label.id] = labels_.size();
    labels_.push_back({{.thread = label.thread,
                        .name = name,
                        .kind = store::RangeKind::label,
                        .start_ns = survey.since_start(label.submit_ns)},
                       parent,
                       catalog.scope({name})});
  }
}

void LabelIndex::Label::cover(store::Nanoseconds start, store::Nanoseconds duration) {
  const store::Nanoseconds end =
      std::max(start + duration, has_commands ? row.start_ns + row.duration_ns : 0);
  row.start_ns = has_commands ? std::min(row.start_ns, start) : start;
  row.duration_ns = end - row.start_ns;
  has_commands = true;
}

std::optional<store::Id> LabelIndex::add_command(std::uint64_t id, const store::Command& row) {
  const Record link = labels_.empty() ? Record() : survey_.labelled.find(id);
  const auto place = link ? places_.find(link.as<wire::LabelledRecord>().label) : places_.end();
  if (place == places_.end()) return std::nullopt;
  Label& label = labels_[place->second];
  if (row.start_ns && row.duration_ns) label.cover(*row.start_ns, *row.duration_ns);
  return label.scope;
}

void LabelIndex::write(store::Writer& writer, store::Id process) {
  for (std::size_t i = labels_.size(); i-- > 0;) {
    if (const Label& label = labels_[i]; label.parent && label.has_commands)
      labels_[*label.parent].cover(label.row.start_ns, label.row.duration_ns);
  }
  store::IntegerTable& rows = writer.integer_table(store::Range::kTable);
  for (Label& label : labels_) {
    label.row.process = process;
    rows.add(label.row);
  }
}

}  // namespace warpglass::collect
