#include <stdio.h>

int main(void) {
    puts("flipfarm " FLIPFARM_VERSION);
    return 0;
}
