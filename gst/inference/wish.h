/* What the readers of a tensor want that caps cannot say: models of hiptensorconvert, and
 * hipclassify of hipinference. */
#pragma once

#include "inference/lane.h"
#include "model/model.h"

#define HV_WISH_QUERY "hipvision-wish"

typedef struct {
  GPtrArray *models; /* of HvModel: all that read the tensor */
  HvLane *lane;      /* where a model is the only reader, what decides which frames it is run on */
  gconstpointer lane_pad;
  HvModel *clamped; /* one of the models, whose input a hipbrightness clamps to 0..1; or NULL */
  /* Of a hipclassify; 0 if there is none. */
  guint top_k;
  HvActivation activation;
  GQuark tensor;
} HvWishes;

void hv_wishes_collect(HvWishes *wishes, GstPad *srcpad);
void hv_wishes_clear(HvWishes *wishes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HvWishes, hv_wishes_clear)

/* The query's handler then returns FALSE, so that a tee asks its other branches too. */
void hv_wishes_add(GstQuery *query, HvModel *model, HvLane *lane, GstPad *sinkpad);
gboolean hv_wishes_forward(GstQuery *query, GstPad *srcpad, gboolean clamps);
void hv_wishes_add_ranking(GstQuery *query, const char *tensor, guint top_k,
                           HvActivation activation);

/* What a session can do for hipclassify, on one of the @count @outputs of @model from @first. */
HvRanking hv_wishes_ranking(const HvWishes *wishes, const HvModel *model, const HvPlan *plan,
                            const HvPort *outputs, guint first, guint count);

/* What the models state, under what the @user does. Fails where they disagree, where nothing
 * says how a float input is normalised, and where that would not survive a clamp. */
gboolean hv_wishes_resolve(const HvWishes *wishes, const HvPreprocess *user, HvPreprocess *result,
                           GError **error);
