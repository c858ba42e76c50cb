#!/bin/sh
# A resource monitor. Each second, squid0 is used for 1 s and peaks at 50, and squid1 is idle.
cat <<'END'
SlotMergeConstraint = StringListMember("squid0", AssignedSQUIDs)
UptimeSQUIDsSeconds = 1.0
UptimeSQUIDsMemoryPeakUsage = 50
- squid0
SlotMergeConstraint = StringListMember("squid1", AssignedSQUIDs)
UptimeSQUIDsSeconds = 0.0
UptimeSQUIDsMemoryPeakUsage = 10
- squid1
END
