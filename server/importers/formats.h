// The formats, each in the file of its name. Readers throw an Error with kInvalidArgument.
#pragma once

#include "server/importers/cases.h"
#include "server/importers/json.h"
#include "server/importers/rows.h"

namespace gpubench::importers {

bool IsGoogleBenchmark(Json document);
void ReadGoogleBenchmark(Json document, Cases& cases);
bool IsGoogleBenchmarkHeader(const Row& row);
void ReadGoogleBenchmarkCsv(const Sheet& sheet, Cases& cases);
// Empty if no line is such a result.
std::optional<Sheet> GoogleConsoleSheet(std::string_view text);

bool IsNvbench(Json document);
void ReadNvbench(Json document, Cases& cases);

bool IsPytestBenchmark(Json document);
void ReadPytestBenchmark(Json document, Cases& cases);

bool IsFolly(Json document);
void ReadFolly(Json document, Cases& cases);

bool IsPytorch(Json document);
// Records of one case may be spread over all documents.
void ReadPytorch(const std::vector<Json>& documents, Cases& cases);

bool IsHyperfine(Json document);
void ReadHyperfine(Json document, Cases& cases);

bool IsNamedValues(Json document);
void ReadNamedValues(Json document, Cases& cases);

bool IsTritonbench(Json document);
void ReadTritonbench(Json document, Cases& cases);
// Our name for one of its metrics, and the unit.
std::pair<std::string, Unit> TritonbenchMetric(const std::string& name);

}  // namespace gpubench::importers
