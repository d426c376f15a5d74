#include "client/journal/job_record.h"

#include "client/toolchain/job.h"
#include "proto/support/build_id.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>

using namespace llvm;

namespace postlink::client {

record::Job::Image noteOf(const v1::Image &image) {
  record::Job::Image note;
  note.set_group(image.group());
  note.set_kernels(image.entry_points_size());
  if (!image.entry_points().empty())
    note.set_first_kernel(image.entry_points(0));
  if (image.has_grouping_obstacle()) {
    note.set_source_file(image.source_file());
    note.set_grouping_obstacle(image.grouping_obstacle());
  }
  if (image.has_spirv_decline_reason())
    note.set_spirv_decline_reason(image.spirv_decline_reason());
  // Such as uid0bdb7cdc980e2f39____ZL5tally.
  for (const v1::PropertySet &set : image.properties())
    for (const v1::Property &property : set.properties())
      if (property.name().starts_with("uid") && StringRef(property.name()).contains("___"))
        note.set_has_random_id(true);
  return note;
}

record::Job recordOf(const v1::Job &job, ArrayRef<std::string> inputNames,
                     const v1::Outcome &outcome, ArrayRef<record::Job::Image> images) {
  record::Job record;
  record.set_build(buildId().str());
  record.set_salt(job.salt());
  *record.mutable_options() = job.link().options();
  for (auto [name, input] : zip(inputNames, job.inputs())) {
    record::Job::Input &entry = *record.add_inputs();
    // A temporary file has another name in each link.
    entry.set_name(isDriversTemporary(name)
                       ? "the driver's " + sys::path::stem(name).rsplit('-').first.str() + " module"
                       : name);
    entry.set_digest(input.digest().blake3());
  }
  for (auto [backend, fingerprint, dependencies] :
       zip(job.backends(), outcome.fingerprints(), outcome.dependency_digests())) {
    record::Job::Backend &entry = *record.add_backends();
    entry.set_tool(sys::path::filename(backend.program()).str());
    entry.set_fingerprint(fingerprint + dependencies);
    for (const v1::Argument &argument : backend.arguments())
      entry.add_arguments(argument.text());
  }

  *record.mutable_steps() = outcome.steps();
  DenseSet<uint32_t> worked;
  for (const v1::Step &step : outcome.steps())
    if (step.has_group())
      worked.insert(step.group());
  record.set_image_count(images.size());
  for (const record::Job::Image &image : images) {
    if (worked.erase(image.group()))
      *record.add_images() = image;
    if (image.has_grouping_obstacle())
      *record.add_whole_images() = image;
    if (image.has_spirv_decline_reason())
      ++(*record.mutable_spirv_declines())[image.spirv_decline_reason()];
  }
  return record;
}

} // namespace postlink::client
