// `cuda::std` is a second name for `std`, so a specialisation in either serves both.
#pragma once

namespace std {}
namespace cuda {
namespace std = ::std;
}
