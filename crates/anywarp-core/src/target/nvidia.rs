//! NVIDIA's GPUs, and the versions of PTX that describe them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Named `sm_90`, `sm_90a` or `sm_100f`, followed by `+ptx85` if the version is not the default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NvidiaTarget {
    /// 90 for `sm_90` and `sm_90a`.
    pub sm: u32,
    /// The PTX ISA version, times ten.
    pub ptx: u32,
    reach: Reach,
}

/// Which GPUs run the code. The narrower the reach, the more instructions there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Reach {
    /// This one and all later ones.
    Onward,
    /// This one and the later ones of its major version: the suffix `f`.
    Family,
    /// Only this one: the suffix `a`.
    Exact,
}

/// Each processor with the first version of PTX that has it, ascending.
const PROCESSORS: [(u32, Reach, u32); 26] = {
    use Reach::{Exact as A, Family as F, Onward as O};
    #[rustfmt::skip]
    let table = [
        (75, O, 63), (80, O, 70), (86, O, 71), (87, O, 74), (88, O, 90), (89, O, 78),
        (90, O, 78), (90, A, 80),
        (100, O, 86), (100, F, 88), (100, A, 86),
        (101, O, 86), (101, F, 88), (101, A, 86),
        (103, O, 88), (103, F, 88), (103, A, 88),
        (110, O, 90), (110, F, 90), (110, A, 90),
        (120, O, 87), (120, F, 88), (120, A, 87),
        (121, O, 88), (121, F, 88), (121, A, 88),
    ];
    table
};

/// Each version of PTX that we write, with the first `cuDriverGetVersion` that reads it.
#[rustfmt::skip]
const VERSIONS: [(u32, u32); 19] = [
    (70, 11000), (71, 11010), (72, 11020), (73, 11030), (74, 11040), (75, 11050), (76, 11060),
    (77, 11070), (78, 11080), (80, 12000), (81, 12010), (82, 12020), (83, 12030), (84, 12040),
    (85, 12050), (86, 12070), (87, 12080), (88, 12090), (90, 13000),
];

/// A name without a version means this one, or the processor's first if that is later.
const DEFAULT_PTX: u32 = 78;

impl NvidiaTarget {
    pub fn all() -> impl Iterator<Item = Self> {
        let with_default =
            |(sm, reach, first): (_, _, u32)| Self { sm, reach, ptx: first.max(DEFAULT_PTX) };
        PROCESSORS.into_iter().map(with_default)
    }

    /// The best target for a GPU of this compute capability, under a driver that reports this
    /// `cuDriverGetVersion`. The error says why there is none.
    pub fn for_device(sm: u32, driver: u32) -> Result<Self, String> {
        let Some(&(ptx, _)) = VERSIONS.iter().rfind(|&&(_, since)| since <= driver) else {
            let (major, minor) = (driver / 1000, driver % 1000 / 10);
            return Err(format!(
                "the NVIDIA driver is too old: it is for CUDA {major}.{minor}, \
                 and anywarp needs one for CUDA 11.0 or later"
            ));
        };
        // A GPU that is newer than the table runs the PTX of an older one.
        let fits = |&(known, reach, first): &(u32, Reach, u32)| {
            first <= ptx && if reach == Reach::Onward { known <= sm } else { known == sm }
        };
        let best = PROCESSORS.into_iter().rfind(fits);
        best.map(|(sm, reach, _)| Self { sm, ptx, reach }).ok_or_else(|| {
            format!("the GPU is too old: it is sm_{sm}, and anywarp needs sm_75 or later")
        })
    }

    /// Whether a device with the target `self` runs PTX that was written for `code`.
    pub fn runs(self, code: Self) -> bool {
        // A device's target is `Onward` if it only stands in for a processor that we do not know.
        let is_known = self.reach != Reach::Onward;
        // sm_101 has a family of its own; CUDA 13 calls it sm_110.
        let family = |sm| if sm == 101 { 11 } else { sm / 10 };
        let fits = match code.reach {
            Reach::Onward => true,
            Reach::Family => is_known && family(code.sm) == family(self.sm),
            Reach::Exact => self.reach == Reach::Exact && code.sm == self.sm,
        };
        fits && code.sm <= self.sm && code.ptx <= self.ptx
    }

    pub fn parse(name: &str) -> Option<Self> {
        let (processor, version) =
            name.split_once("+ptx").map_or((name, None), |(a, b)| (a, Some(b)));
        let (target, (_, _, first)) =
            Self::all().zip(PROCESSORS).find(|(target, _)| target.processor() == processor)?;
        let Some(version) = version else { return Some(target) };
        let (ptx, _) = VERSIONS.into_iter().find(|(ptx, _)| ptx.to_string() == version)?;
        (ptx >= first).then_some(Self { ptx, ..target })
    }

    /// The name that LLVM and ptxas take, such as `sm_90a`.
    pub fn processor(self) -> String {
        let suffix = match self.reach {
            Reach::Onward => "",
            Reach::Family => "f",
            Reach::Exact => "a",
        };
        format!("sm_{}{suffix}", self.sm)
    }
}

impl fmt::Display for NvidiaTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.processor())?;
        if Self::all().any(|default| default == *self) {
            Ok(())
        } else {
            write!(f, "+ptx{}", self.ptx)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::NvidiaTarget;

    fn device(sm: u32, driver: u32) -> NvidiaTarget {
        NvidiaTarget::for_device(sm, driver).unwrap()
    }

    #[test]
    fn a_device_gets_the_newest_ptx_that_its_driver_reads() {
        for (sm, driver, name) in [
            (75, 11000, "sm_75+ptx70"),
            (86, 11000, "sm_80+ptx70"),
            (89, 11080, "sm_89"),
            (90, 11080, "sm_90"),
            (90, 12060, "sm_90a+ptx85"),
            (120, 12080, "sm_120a"),
            (121, 12080, "sm_120"),
            (140, 15020, "sm_121+ptx90"),
        ] {
            assert_eq!(device(sm, driver).to_string(), name);
            assert_eq!(NvidiaTarget::parse(name), Some(device(sm, driver)));
        }
    }

    #[test]
    fn what_is_too_old_is_named() {
        assert!(NvidiaTarget::for_device(75, 10020).unwrap_err().contains("for CUDA 10.2"));
        assert!(NvidiaTarget::for_device(70, 12000).unwrap_err().contains("it is sm_70"));
    }

    #[test]
    fn only_real_names_parse() {
        for name in
            ["sm_70", "sm_80a", "sm_90f", "sm_90+ptx77", "sm_90+ptx79", "sm_90+ptx", "sm_090"]
        {
            assert_eq!(NvidiaTarget::parse(name), None, "{name}");
        }
    }

    #[test]
    fn suffixes_and_versions_narrow_where_code_runs() {
        for (sm, driver, code, runs) in [
            (90, 12000, "sm_80", true),
            (80, 13000, "sm_90", false),
            (80, 11040, "sm_80", false),
            (90, 12000, "sm_90a", true),
            (100, 13000, "sm_90a", false),
            (103, 13000, "sm_100f", true),
            (103, 13000, "sm_101f", false),
            (120, 13000, "sm_100f", false),
            (130, 14000, "sm_121a", false),
            (130, 14000, "sm_120f", false),
            (130, 14000, "sm_120", true),
        ] {
            let code = NvidiaTarget::parse(code).unwrap();
            assert_eq!(device(sm, driver).runs(code), runs, "{code} on sm_{sm}");
        }
    }
}
