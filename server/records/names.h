// Pinned names and aliases. Each call is specified in service.proto.
#pragma once

#include <string>

#include "gpubench/v1/service.pb.h"
#include "server/access/caller.h"
#include "storage/database.h"

namespace gpubench::records {

v1::SetPinResponse SetPin(storage::Database& db, const access::Caller& caller,
                          const v1::SetPinRequest& request);
v1::RemovePinResponse RemovePin(storage::Database& db, const access::Caller& caller,
                                const v1::RemovePinRequest& request);
v1::ListPinsResponse ListPins(storage::Database& db, const access::Caller& caller,
                              const v1::ListPinsRequest& request);
v1::SetAliasResponse SetAlias(storage::Database& db, const access::Caller& caller,
                              const v1::SetAliasRequest& request);
v1::ListAliasesResponse ListAliases(storage::Database& db, const access::Caller& caller,
                                    const v1::ListAliasesRequest& request);

// Whether `part` is in the name of `model`, in any letter case.
bool FitsModel(const std::string& part, const std::string& model);

}  // namespace gpubench::records
