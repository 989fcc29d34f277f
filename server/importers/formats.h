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

bool IsNvbench(Json document);
void ReadNvbench(Json document, Cases& cases);

bool IsPytestBenchmark(Json document);
void ReadPytestBenchmark(Json document, Cases& cases);

bool IsFolly(Json document);
void ReadFolly(Json document, Cases& cases);

bool IsPytorch(Json document);
// Records of one case may be spread over all documents.
void ReadPytorch(const std::vector<Json>& documents, Cases& cases);

// A table with a row for each value.
bool IsLongHeader(const Row& row);
void ReadLongTable(const Sheet& sheet, Cases& cases);

// A table with a row for each shape. Only the rows below it show that a row is its header.
bool IsWideHeader(std::span<const Row> rows);
void ReadWideTable(const Sheet& sheet, Cases& cases);

}  // namespace gpubench::importers
