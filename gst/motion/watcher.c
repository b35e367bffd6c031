#include "motion/watcher.h"

#include "cpu/loops.h"

void hv_watcher_clear(HvWatcher *watcher) {
  hv_background_clear(&watcher->background);
  hv_watcher_set_mask(watcher, NULL);
}

void hv_watcher_restart(HvWatcher *watcher) {
  watcher->width = 0;
}

void hv_watcher_set_mask(HvWatcher *watcher, HvMotionMask *mask) {
  g_free(watcher->mask);
  watcher->mask = mask;
  hv_watcher_restart(watcher);
}

/* Marks the cells that have changed, beyond what the light explains. Returns whether the scene has:
 * half of it differs, or a quarter does by the light alone. */
HV_VECTORISED static gboolean compare(HvWatcher *watcher, const HvCellView *restrict views) {
  const HvMotionArgs args = watcher->background.args;
  int watched = 0, differing = 0, changed = 0;
  for (int i = 0; i < args.grid.columns * args.grid.rows; i++) {
    HvCellView view = {views[i].level, views[i].background};
    watched += watcher->watched[i];
    differing += watcher->watched[i] & (hv_distance(view.level, view.background) > args.threshold);
    changed += watcher->changed[i] =
        watcher->watched[i] & (hv_light_misfit(args.light, view) > args.threshold);
  }
  return 2 * differing > watched || 4 * (differing - changed) > watched;
}

static HvMotionVerdict judge(HvWatcher *watcher, const HvCellView *views) {
  HvMotionArgs *args = &watcher->background.args;
  const HvCellGrid *grid = &args->grid;
  if (watcher->width == grid->picture.width && watcher->height == grid->picture.height) {
    args->light = hv_light_estimate(views, watcher->samples, watcher->n_samples);
    return compare(watcher, views) ? HV_NEW_SCENE : HV_SAME_SCENE;
  }
  watcher->width = grid->picture.width;
  watcher->height = grid->picture.height;
  hv_motion_mask_apply(watcher->mask, grid, watcher->watched);
  watcher->n_samples =
      hv_light_choose_samples(watcher->watched, grid->columns * grid->rows, watcher->samples);
  return HV_FIRST_FRAME;
}

gboolean hv_watcher_look(HvWatcher *watcher, HvJob *job, const GstVideoInfo *info,
                         GstBuffer *buffer, HvMotionVerdict *verdict, HvMotionRegions *regions,
                         GError **error) {
  HvBackground *background = &watcher->background;
  HvFrame frame;
  GstMapInfo views;
  gboolean ok = hv_frame_access(&frame, job, info, buffer, HV_READ, error) &&
                hv_background_run(background, job, &frame, error);
  if (!hv_job_end(job, ok, error) || !hv_buffer_map(background->views, &views, GST_MAP_READ, error))
    return FALSE;
  *verdict = judge(watcher, (const HvCellView *)views.data);
  hv_unmap(&views);

  const HvCellGrid *grid = &background->args.grid;
  int least = (int)ceil(watcher->min_area * grid->columns * grid->rows);
  background->args.restart = *verdict != HV_SAME_SCENE;
  *regions = *verdict == HV_SAME_SCENE ? hv_motion_regions_find(grid, watcher->changed, least)
                                       : (HvMotionRegions){0};
  return TRUE;
}
