//! Child processes whose whole tree can be ended.
