//! QEMU's micro:bit. Results reach the host by semihosting, as text and an exit code.

use core::panic::PanicInfo;

use cortex_m::peripheral::SYST;
use cortex_m::peripheral::syst::SystClkSource;
use cortex_m_semihosting::{debug, heprintln};

const CORE_HZ: u32 = 16_000_000;

/// Starts SysTick, to wrap once a millisecond.
pub fn start_millisecond_timer() -> SYST {
    let mut timer = cortex_m::Peripherals::take().expect("taken once").SYST;
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(CORE_HZ / 1000 - 1);
    timer.clear_current();
    timer.enable_counter();
    timer
}

/// Ends the emulation with exit code 0.
pub fn pass() -> ! {
    exit(debug::EXIT_SUCCESS)
}

/// Prints the panic, and ends the emulation with a failure.
pub fn fail(panic: &PanicInfo<'_>) -> ! {
    heprintln!("{}", panic);
    exit(debug::EXIT_FAILURE)
}

fn exit(status: debug::ExitStatus) -> ! {
    loop {
        debug::exit(status);
    }
}
