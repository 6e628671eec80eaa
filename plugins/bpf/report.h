// SPDX-License-Identifier: MIT
#pragma once

#include "plugins/bpf/listing.h"

namespace perfplug::bpf {

void print_text(const Host& host, const ProgramListing& listing);
void print_annotated_text(const Host& host, const ProgramListing& listing);
void print_json(const Host& host, const ProgramListing& listing, bool with_instructions);

} // namespace perfplug::bpf
