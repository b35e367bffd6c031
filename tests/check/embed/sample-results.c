/* Classes and objects, as an application reads them. */
#include "app.h"

#include <gst/analytics/analytics.h>

GST_START_TEST(test_classes_keep_the_times_of_their_source)
{
  GstHarness *front = harness_new("hiptensorconvert frames-per-tensor=2");
  fail_if(pass_sample(front, gray_frame(5)));
  g_autoptr(GstSample) images = pass_sample(front, gray_frame(6));
  g_autoptr(GstHipVisionTensor) source = tensor_of(images);
  harness_free(front);

  const float scores[] = {1, 7, 3, 9, 0, 2};
  GError *error = NULL;
  g_autoptr(Offer) misfit = offer_new(scores, 3, 2, 0);
  fail_if(gst_hip_vision_sample_from_dlpack(&misfit->managed, app.stream, source, 0, &error));
  assert_error(&error, "2 rows of its source");

  GstHarness *back = harness_new("hipclassify top-k=2 activation=none");
  g_autoptr(Offer) offer = offer_new(scores, 2, 3, 0);
  g_autoptr(GstSample) result = pass_sample(back, sample_of(offer, source));
  harness_free(back);
  GstBuffer *buffer = gst_sample_get_buffer(result);
  gsize count;
  g_autofree GstHipVisionClass *classes = gst_hip_vision_buffer_get_classes(buffer, NULL, &count);
  fail_unless_equals_int(count, 4);
  for (guint i = 0; i < count; i++) {
    fail_unless_equals_int(classes[i].index, ((int[]){1, 2, 0, 2})[i]);
    fail_unless_equals_float(classes[i].score, ((float[]){7, 3, 9, 2})[i]);
    fail_unless(classes[i].row == i / 2 && classes[i].pts == (5 + i / 2) * GST_SECOND);
  }
  fail_unless_equals_uint64(GST_BUFFER_PTS(buffer), 5 * GST_SECOND);
  fail_if(gst_hip_vision_buffer_is_skipped(buffer));
}
GST_END_TEST

GST_START_TEST(test_objects_of_any_plugin)
{
  g_autoptr(GstSample) sample = gray_frame(1);
  GstBuffer *frame = gst_sample_get_buffer(sample);
  gsize count = 1;
  g_free(gst_hip_vision_buffer_get_objects(frame, &count));
  fail_unless_equals_int(count, 0);

  GstAnalyticsRelationMeta *meta = gst_buffer_add_analytics_relation_meta(frame);
  GstAnalyticsMtd cat, dog, breed, track;
  gst_analytics_relation_meta_add_od_mtd(meta, g_quark_from_string("cat"), 0, 0, 1, 1, 0.25f, &cat);
  gst_analytics_relation_meta_add_od_mtd(meta, g_quark_from_string("dog"), 1, 2, 3, 4, 0.5f, &dog);
  gst_analytics_relation_meta_add_one_cls_mtd(meta, 0.75f, g_quark_from_string("beagle"), &breed);
  gst_analytics_relation_meta_add_tracking_mtd(meta, 7, 0, &track);
  gst_analytics_relation_meta_set_relation(meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, dog.id,
                                           breed.id);
  gst_analytics_relation_meta_set_relation(meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, dog.id,
                                           track.id);

  g_autofree GstHipVisionObject *objects = gst_hip_vision_buffer_get_objects(frame, &count);
  const GstHipVisionObject *found = &objects[1];
  fail_unless(count == 2 && !objects->is_tracked && found->is_tracked && found->track == 7);
  fail_unless(found->id == dog.id && found->index == -1 && found->score == 0.5f);
  fail_unless(found->x == 1 && found->y == 2 && found->width == 3 && found->height == 4);
  fail_unless_equals_string(found->label, "dog");
  g_autofree GstHipVisionClass *classes = gst_hip_vision_buffer_get_classes(frame, found, &count);
  fail_unless(count == 1 && classes->score == 0.75f && classes->pts == GST_SECOND);
  fail_unless_equals_string(classes->label, "beagle");
  g_free(gst_hip_vision_buffer_get_classes(frame, objects, &count));
  fail_unless_equals_int(count, 0);
  g_free(gst_hip_vision_buffer_get_classes(frame, NULL, &count));
  fail_unless_equals_int(count, 0);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  use_app(tests);
  tcase_add_test(tests, test_classes_keep_the_times_of_their_source);
  tcase_add_test(tests, test_objects_of_any_plugin);
}

TEST_MAIN("sample-results", add_tests)
