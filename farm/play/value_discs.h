// A search's value as the margin that it stands for.
#pragma once

// The inverse of margin_value(), joined by straight lines between the margins that can occur.
float value_discs(float value, int size);
