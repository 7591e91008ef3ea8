/* `region`: how a scan is to be cut into slices. The cutting itself is in tree/. */
#ifndef TASKFARM_LOAD_REGION_H
#define TASKFARM_LOAD_REGION_H

#include "load/loader.h"

region_spec_t load_region(loader_t *l, const ynode_t *node, region_spec_t otherwise);
/* Fits a scan's region to its positions. Call it on the scans in order, once each has them. */
void load_region_axis(loader_t *l, scan_t *scan);

#endif
