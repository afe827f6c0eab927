mod cases;
mod driver;
mod layout;
mod notation;
mod random;
mod validation;
