#include "steps.hpp"

int square(int value) { return value * value; }
