//! AMD's GPUs, named by the target ids of LLVM's AMDGPU user guide.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The processors that LLVM 22 compiles HSA code for. Those before gfx700 have no generic pointers.
const PROCESSORS: &[u32] = &[
    0x700, 0x701, 0x702, 0x703, 0x704, 0x705, 0x801, 0x802, 0x803, 0x805, 0x810, 0x900, 0x902,
    0x904, 0x906, 0x908, 0x909, 0x90a, 0x90c, 0x942, 0x950, 0x1010, 0x1011, 0x1012, 0x1013, 0x1030,
    0x1031, 0x1032, 0x1033, 0x1034, 0x1035, 0x1036, 0x1100, 0x1101, 0x1102, 0x1103, 0x1150, 0x1151,
    0x1152, 0x1153, 0x1200, 0x1201, 0x1250, 0x1251,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AmdTarget {
    /// `0x90a` for `gfx90a`.
    pub gfx: u32,
    /// For this and `xnack`, `None` suits either setting, or a processor without the feature.
    pub sramecc: Option<bool>,
    pub xnack: Option<bool>,
}

impl AmdTarget {
    pub fn all() -> impl Iterator<Item = Self> {
        PROCESSORS.iter().map(|&gfx| Self { gfx, sramecc: None, xnack: None })
    }

    /// The target for a GPU with this `gcnArchName`. The error says why there is none.
    pub fn for_device(name: &str) -> Result<Self, String> {
        let mut parts = name.split(':');
        let processor = parts.next().and_then(Self::parse);
        let processor = processor.ok_or_else(|| format!("anywarp cannot compile for {name}"))?;
        // Code that names no setting for a feature runs under both.
        Ok(parts.fold(processor, |target, feature| target.with(feature).unwrap_or(target)))
    }

    pub fn runs(self, code: Self) -> bool {
        let suits = |device, code: Option<bool>| code.is_none() || code == device;
        self.gfx == code.gfx && suits(self.sramecc, code.sramecc) && suits(self.xnack, code.xnack)
    }

    pub fn parse(name: &str) -> Option<Self> {
        let mut parts = name.split(':');
        let processor = parts.next()?;
        parts.try_fold(Self::all().find(|target| target.processor() == processor)?, Self::with)
    }

    /// The name without features.
    pub fn processor(self) -> String {
        format!("gfx{:x}", self.gfx)
    }

    /// The features that have a setting, in the order of a target id.
    pub fn features(self) -> impl Iterator<Item = (&'static str, bool)> {
        let settings = [("sramecc", self.sramecc), ("xnack", self.xnack)];
        settings.into_iter().filter_map(|(name, setting)| Some((name, setting?)))
    }

    /// The hardware's lanes per wave. A warp has 32 on every processor.
    pub fn wave_lanes(self) -> u32 {
        if self.gfx < 0x1000 { 64 } else { 32 }
    }

    /// Static and dynamic shared memory together, per block.
    pub fn shared_bytes(self) -> u64 {
        match self.gfx {
            0x950 => 160 << 10,
            0x1250 | 0x1251 => 320 << 10,
            _ => 64 << 10,
        }
    }

    /// Applies a setting such as `xnack-`, unless the processor lacks the feature or it is set.
    fn with(mut self, feature: &str) -> Option<Self> {
        let (name, is_on) = (feature.strip_suffix('+').map(|name| (name, true)))
            .or_else(|| Some((feature.strip_suffix('-')?, false)))?;
        let setting = match (name, self.gfx) {
            ("sramecc", 0x906 | 0x908 | 0x90a | 0x942 | 0x950) => &mut self.sramecc,
            ("xnack", 0x801 | 0x810..=0x1013) => &mut self.xnack,
            _ => return None,
        };
        setting.replace(is_on).is_none().then_some(self)
    }
}

impl fmt::Display for AmdTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.processor())?;
        let sign = |is_on| if is_on { '+' } else { '-' };
        self.features().try_for_each(|(name, is_on)| write!(f, ":{name}{}", sign(is_on)))
    }
}

#[cfg(test)]
mod tests {
    use super::AmdTarget;

    #[test]
    fn target_ids_are_read_in_any_order_and_written_in_one() {
        let read = |name| AmdTarget::parse(name).map(|target| target.to_string());
        assert_eq!(read("gfx90a:xnack-:sramecc+").unwrap(), "gfx90a:sramecc+:xnack-");
        assert_eq!(read("gfx1010:xnack+").unwrap(), "gfx1010:xnack+");
        for wrong in ["gfx600", "gfx1100:xnack-", "gfx90a:xnack", "gfx90a:xnack+:xnack-", "gfx90a:"]
        {
            assert_eq!(read(wrong), None, "{wrong}");
        }
    }

    #[test]
    fn a_device_runs_code_for_its_settings_or_for_none() {
        let device = AmdTarget::for_device("gfx942:sramecc+:xnack-:newer+").unwrap();
        let runs = |name| device.runs(AmdTarget::parse(name).unwrap());
        assert!(runs("gfx942") && runs("gfx942:xnack-") && runs("gfx942:sramecc+:xnack-"));
        assert!(!runs("gfx942:xnack+") && !runs("gfx942:sramecc-") && !runs("gfx950"));
        assert!(AmdTarget::for_device("gfx9999").unwrap_err().contains("gfx9999"));
    }
}
