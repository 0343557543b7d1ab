#pragma once

#include "scenario.h"

// Scenarios that print what the driver says to queries, and to wrong calls.
void answers(const Words& words);
void errors(const Words& words);
