// Protobuf's JSON, in the same form from every version of the library.
#pragma once

#include <google/protobuf/util/json_util.h>

namespace gpubench {

// Options that also print the fields whose value is zero, false or empty.
inline google::protobuf::util::JsonPrintOptions WithDefaultValues() {
  google::protobuf::util::JsonPrintOptions options;
#if GOOGLE_PROTOBUF_VERSION >= 5026000
  options.always_print_fields_with_no_presence = true;
#else
  options.always_print_primitive_fields = true;
#endif
  return options;
}

}  // namespace gpubench
