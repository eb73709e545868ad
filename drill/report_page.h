#pragma once

#include "drill/report.h"

namespace postern::drill {

// One HTML file that needs no network, for someone who did not run the drill.
std::string report_page(const Report& report);

}  // namespace postern::drill
