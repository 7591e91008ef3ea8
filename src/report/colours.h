/* Colours for values, as 0xRRGGBB. `share` runs from 0 to 1. */
#ifndef TASKFARM_REPORT_COLOURS_H
#define TASKFARM_REPORT_COLOURS_H

typedef enum {
    COLOURS_RISING, /* from dark violet to yellow, steadily lighter, so hues need not be told apart
                     */
    COLOURS_SIGNED, /* from blue through white to red */
} colours_t;

unsigned colours_pick(colours_t colours, double share);

#endif
