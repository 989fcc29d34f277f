// PyTorch's benchmark records, as Helion writes them too: one for each metric of each model.
#include <algorithm>
#include <cmath>
#include <set>

#include "server/importers/formats.h"

namespace gpubench::importers {
namespace {

std::vector<Json> RecordsOf(Json document) {
  return document.IsArray() ? document.Items() : std::vector{document};
}

// What else a record says of its model, for where one name has several.
std::string Qualifiers(Json record) {
  std::string text;
  for (const Json part :
       {record["model"]["backend"], record["benchmark"]["mode"], record["benchmark"]["dtype"],
        record["benchmark"]["extra_info"]["device"]}) {
    if (!part.Text().empty()) text += (text.empty() ? "/" : ",") + part.Text();
  }
  return text;
}

// A shape is a string, a number, or a list of those.
std::string ShapeOf(Json shape) {
  std::string text = shape.Text();
  for (const Json side : shape.Items()) text += (text.empty() ? "" : "x") + side.Text();
  if (text.empty()) throw shape.Wrong("a shape is a string, a number or a list of numbers.");
  return text;
}

class RecordReader {
 public:
  RecordReader(const std::vector<Json>& records, Cases& cases) : cases_(cases) {
    for (const Json record : records) {
      const std::string model = record["model"]["name"].Text();
      const std::string metric = record["metric"]["name"].Text();
      if (model.empty() || metric.empty())
        throw record.Wrong("this record lacks model.name or metric.name.");
      if (metric.starts_with("helion_")) helions_.insert(model);
      qualifiers_[model].insert(Qualifiers(record));
      if (!units_.contains(metric)) units_[metric] = cases.UnitFor(metric, UnitInName(metric));
      if (units_[metric].name == "s" && metric.find("compil") == std::string::npos)
        times_[model].insert(metric);
    }
  }

  void Read(Json record) {
    std::string name = record["model"]["name"].Text();
    if (qualifiers_[name].size() > 1) name += Qualifiers(record);
    const Json list = record["metric"]["benchmark_values"];
    std::vector<double> values;
    for (const Json value : list.Items())
      values.push_back(value.Text().empty() ? NAN : value.RequireNumber("a value", record));
    if (!list.IsArray()) throw record.Wrong("this record lacks the list metric.benchmark_values.");
    const bool has_shapes = record["shape"].IsArray();
    if (!has_shapes && (!IsHelions(record) || values.size() < 2)) {
      ReadingOf(name, record).values = values;
      return;
    }

    const std::vector<Json> shapes = record["shape"].Items();
    // Helion writes no value at all for a variant that it did not run.
    if (values.empty()) return;
    if (has_shapes && shapes.size() != values.size()) {
      throw list.Wrong("there are {} values for {} shapes, and each shape has one.", values.size(),
                       shapes.size());
    }
    std::map<std::string, int> seen;
    for (std::size_t i = 0; i < values.size(); ++i) {
      // Helion's older records have a value for each shape too, but do not say which that is.
      std::string shape = has_shapes ? ShapeOf(shapes[i]) : fmt::format("#{}", i + 1);
      if (const int before = seen[shape]++; before > 0) shape += fmt::format(" #{}", before + 1);
      Reading& reading = ReadingOf(fmt::format("{}/{}", name, shape), record);
      reading.values = {values[i] == 0 ? NAN : values[i]};
      if (values[i] == 0) reading.fault = "the file has 0.0, which stands for a failure.";
    }
  }

 private:
  bool IsHelions(Json record) const {
    return record["benchmark"]["name"].Text().starts_with("Helion") ||
           helions_.contains(record["model"]["name"].Text());
  }

  Reading& ReadingOf(const std::string& name, Json record) {
    Case*& item = by_name_[name];
    if (item == nullptr) item = &cases_.Add(name);
    // "cuda" is a kind of device, and no model.
    const std::string device = record["benchmark"]["extra_info"]["device"].Text();
    if (!device.empty() && device != "cuda" && device != "cpu")
      item->result.mutable_conditions()->mutable_device()->set_model(device);

    const std::string metric = record["metric"]["name"].Text();
    const bool is_time = times_[record["model"]["name"].Text()] == std::set{metric};
    const std::size_t before = item->readings.size();
    // The other compilers are there to compare with.
    const bool is_peers = IsHelions(record) && !metric.starts_with("helion_");
    Reading& reading = item->Read(is_time ? "time" : metric, units_[metric],
                                  is_peers ? v1::METRIC_KIND_DERIVED : v1::METRIC_KIND_SIGNAL);
    if (item->readings.size() == before)
      throw record.Wrong("{} has {} twice. Give each benchmark a name of its own.", name, metric);
    return reading;
  }

  Cases& cases_;
  // The models that Helion has a metric of.
  std::set<std::string> helions_;
  std::map<std::string, Case*> by_name_;
  std::map<std::string, Unit> units_;
  // By model. Where only one of its metrics is a time, that is the time.
  std::map<std::string, std::set<std::string>> times_;
  std::map<std::string, std::set<std::string>> qualifiers_;
};

}  // namespace

bool IsPytorch(Json document) {
  return std::ranges::any_of(RecordsOf(document),
                             [](Json record) { return record["metric"].IsObject(); });
}

void ReadPytorch(const std::vector<Json>& documents, Cases& cases) {
  std::vector<Json> records;
  for (const Json document : documents)
    std::ranges::copy(RecordsOf(document), std::back_inserter(records));
  RecordReader reader(records, cases);
  for (const Json record : records) reader.Read(record);
}

}  // namespace gpubench::importers
