#include "server/job/device_split.h"

#include "proto/support/failure.h"
#include "proto/support/text.h"
#include "server/backend/fat_binary.h"
#include "server/backend/tool_invocation.h"

#include <llvm/ADT/StringExtras.h>

using namespace llvm;

namespace postlink::server {
namespace {

using Arguments = std::vector<v1::Argument>;

constexpr StringLiteral commonMarker = "-DPOSTLINK_COMMON_";
constexpr StringLiteral successMessage = "Build succeeded for : ";

std::string getDeviceMarker(size_t index) {
  return "-DPOSTLINK_DEVICE_" + std::to_string(index) + "_";
}

void appendTexts(Arguments &arguments, std::initializer_list<StringRef> texts) {
  for (StringRef text : texts)
    arguments.emplace_back().set_text(text.str());
}

bool isIpVersion(StringRef text) {
  return text.count('.') == 2 && text.find_first_not_of("0123456789.") == StringRef::npos;
}

// Shared by the continuations of its probes.
class SplitPlanner : public std::enable_shared_from_this<SplitPlanner> {
public:
  SplitPlanner(ToolContextPtr tool, JobContext &context, ActionGraph &graph, DeviceSplit &split)
      : tool_(std::move(tool)), syntax_(*tool_->getDescriptor().deviceListSyntax),
        context_(context), graph_(graph), split_(split) {}

  void start() {
    if (!readArguments())
      return;
    Arguments arguments = otherArguments_;
    appendTexts(arguments, {syntax_.deviceFlag, deviceList_, syntax_.optionsFlag, commonMarker});
    for (auto [index, group] : enumerate(deviceOptions_))
      appendTexts(arguments, {syntax_.deviceOptionsFlag, group.devices, getDeviceMarker(index)});
    addProbe(arguments, {cache::Blob::of(getTrivialModule().str())},
             [self = shared_from_this()](const ActionResult &result) {
               return self->readProbe(result);
             });
  }

private:
  struct DeviceOptions {
    std::string devices;
    std::string options;
  };
  struct ProbedDevice {
    DeviceSplit::Device device;
    // Indexes into `deviceOptions_`, in the order in which the compiler applies them.
    std::vector<size_t> optionGroups;
  };

  // False unless there is exactly one list of devices.
  bool readArguments() {
    const auto &given = tool_->getMessage().arguments();
    for (int index = 0; index < given.size(); ++index) {
      StringRef text = given[index].text();
      int valueCount = text == syntax_.deviceOptionsFlag ? 2 : 1;
      if (!is_contained({syntax_.deviceFlag, syntax_.optionsFlag, syntax_.deviceOptionsFlag},
                        text)) {
        otherArguments_.push_back(given[index]);
        continue;
      }
      if (index + valueCount >= given.size() ||
          (text == syntax_.deviceFlag && !deviceList_.empty()))
        return false;
      const std::string &value = given[index + 1].text();
      if (text == syntax_.deviceFlag)
        deviceList_ = value;
      else if (text == syntax_.optionsFlag)
        appendTexts(commonOptions_, {text, value});
      else
        deviceOptions_.push_back({value, given[index + 2].text()});
      index += valueCount;
    }
    return !deviceList_.empty();
  }

  // A failed probe leaves the split empty, and the real run then reports the cause.
  void addProbe(const Arguments &arguments, std::vector<cache::Blob> inputs,
                ActionGraph::Continuation onSuccess) {
    Action action = Action::forTool(tool_->withArguments(arguments), "");
    action.inputs = std::move(inputs);
    action.isProbe = true;
    graph_.addAction(std::move(action), makeStep(v1::Step::STAGE_PLAN, std::nullopt),
                     [onSuccess = std::move(onSuccess)](const ActionResult &result) {
                       return result.failure || !result.isReusable ? Error::success()
                                                                   : onSuccess(result);
                     });
  }

  std::vector<size_t> findOptionGroups(StringRef code) const {
    std::vector<size_t> groups;
    for (size_t index = 0; index < deviceOptions_.size(); ++index)
      if (code.contains(getDeviceMarker(index)))
        groups.push_back(index);
    std::ranges::sort(groups, {}, [&](size_t index) { return code.find(getDeviceMarker(index)); });
    return groups;
  }

  Error readProbe(const ActionResult &result) {
    cache::Blob output = result.outputs.front();
    if (Error error = context_.blobs.load(output))
      return error;
    std::optional<FatBinary> binary = parseFatBinary(*output.bytes);
    if (!binary && !output.bytes->starts_with("\177ELF"))
      return Error::success();
    std::vector<FatBinaryMember> members =
        binary ? binary->devices : std::vector{FatBinaryMember{"", *output.bytes}};
    // Without this marker, the absence of the others would mean nothing.
    if (!all_of(members, [](const auto &member) { return member.data.contains(commonMarker); }))
      return Error::success();

    std::vector<StringRef> names;
    for (StringRef line : split(result.message.tool_output(), '\n')) {
      if (line.starts_with("Warning"))
        (warnings_ += line) += '\n';
      else if (line.consume_front(successMessage))
        names.push_back(line.drop_back());
    }
    // A member is named 64.IP or 64.NAME.
    for (auto [index, member] : enumerate(members)) {
      StringRef device = binary ? member.name.split('.').second : StringRef(deviceList_);
      devices_.push_back({{(names.size() == members.size() ? names[index] : device).str(),
                           device.str(), member.name.str()},
                          findOptionGroups(member.data)});
    }
    for (ProbedDevice &probed : devices_)
      if (!isIpVersion(probed.device.ipVersion))
        identifyDevice(probed.device);
    finishIfComplete();
    return Error::success();
  }

  void identifyDevice(DeviceSplit::Device &device) {
    Arguments arguments;
    appendTexts(arguments, {syntax_.identifyCommand, device.ipVersion});
    ++pendingCount_;
    addProbe(arguments, {}, [self = shared_from_this(), &device](const ActionResult &result) {
      // A title line, then each matching version.
      StringRef versions = StringRef(result.message.tool_output()).split('\n').second.trim();
      if (isIpVersion(versions))
        device.ipVersion = versions;
      --self->pendingCount_;
      self->finishIfComplete();
      return Error::success();
    });
  }

  void finishIfComplete() {
    if (pendingCount_ != 0)
      return;
    for (auto &[device, optionGroups] : devices_) {
      Arguments arguments = otherArguments_;
      append_range(arguments, commonOptions_);
      // The comma makes the compiler write a fat binary for one device.
      appendTexts(arguments,
                  {syntax_.deviceFlag, device.ipVersion + (device.memberName.empty() ? "" : ",")});
      for (size_t group : optionGroups)
        appendTexts(arguments,
                    {syntax_.deviceOptionsFlag, device.ipVersion, deviceOptions_[group].options});
      device.hasOptions = (!commonOptions_.empty() && !commonOptions_.back().text().empty()) ||
                          any_of(optionGroups, [&](size_t group) {
                            return !deviceOptions_[group].options.empty();
                          });
      device.tool = tool_->withArguments(arguments);
      split_.devices.push_back(device);
    }
    split_.warnings = warnings_;
  }

  ToolContextPtr tool_;
  const DeviceListSyntax &syntax_;
  JobContext &context_;
  ActionGraph &graph_;
  DeviceSplit &split_;

  std::string deviceList_;
  Arguments commonOptions_;
  std::vector<DeviceOptions> deviceOptions_;
  Arguments otherArguments_;
  std::vector<ProbedDevice> devices_;
  std::string warnings_;
  unsigned pendingCount_ = 0;
};

} // namespace

void planDeviceSplit(const ToolContextPtr &tool, JobContext &context, ActionGraph &graph,
                     DeviceSplit &split) {
  if (tool->getDescriptor().deviceListSyntax)
    std::make_shared<SplitPlanner>(tool, context, graph, split)->start();
}

Expected<ActionResult> combineDeviceResults(const DeviceSplit &split,
                                            MutableArrayRef<ActionResult> results,
                                            JobContext &context) {
  ActionResult combined;
  combined.message.set_tool_output(split.warnings);
  for (auto [device, result] : zip(split.devices, results)) {
    combined.message.mutable_tool_output()->append(
        replaceAll(result.message.tool_output(), successMessage.str() + device.ipVersion,
                   successMessage.str() + device.name));
    combined.message.mutable_tool_errors()->append(result.message.tool_errors());
  }
  if (split.devices.front().memberName.empty()) {
    combined.addOutput(results.front().outputs.front());
    return combined;
  }

  FatBinary binary;
  bool hasIrWithOptions = false;
  for (auto [device, result] : zip(split.devices, results)) {
    cache::Blob &output = result.outputs.front();
    if (Error error = context.blobs.load(output))
      return error;
    std::optional<FatBinary> single = parseFatBinary(*output.bytes);
    if (!single || single->devices.size() != 1)
      return makeFallbackError(v1::FALLBACK_INTERNAL_ERROR,
                               "the fat binary for the device " + device.name +
                                   " does not have the expected layout");
    if (!std::exchange(hasIrWithOptions, hasIrWithOptions || device.hasOptions))
      binary.genericIr = single->genericIr;
    binary.devices.emplace_back(single->devices.front()).name = device.memberName;
  }
  cache::Blob code = cache::Blob::of(writeFatBinary(binary));
  // The whole job's result will name it.
  if (!context.services.store.contains({cache::Kind::Blob, code.id.digest}))
    context.services.store.put(code);
  combined.addOutput(std::move(code));
  return combined;
}

} // namespace postlink::server
